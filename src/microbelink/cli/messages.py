"""Translation of the Python parameters in a message to the running command's options."""

import re

import click

#: A parameter in backticks, optionally with a value: `site`, `keep_all=True`, `split='time'`.
_PARAMETER = re.compile(r"`(\w+)(?:=([^`]+))?`")
#: An item in the value of `settings`, such as {'alpha': 1, 'beta': 100}.
_SETTING = re.compile(r"['\"]([\w.]+)['\"]: ['\"]?([^,}'\"]+)")


def to_command_wording(message: str, command: click.Command) -> str:
    """Return `message` with each parameter of `command` spelled as its option."""
    options: dict[str | None, click.Option] = {}
    for option in command.params:
        if isinstance(option, click.Option):
            options |= dict.fromkeys([option.name, option.opts[-1][2:].replace("-", "_")], option)

    def format_option(regex_match: re.Match[str]) -> str:
        name, value = regex_match.groups()
        if (option := options.get(name)) is None:
            return regex_match[0]
        if value == "False" and option.secondary_opts:
            return option.secondary_opts[0]
        if value is None or option.is_flag:
            return option.opts[-1]
        values = ["=".join(item) for item in _SETTING.findall(value)] or [value]
        unquoted = (text if " " in text else text.strip("'\"") for text in values)
        return " ".join(f"{option.opts[-1]} {text}" for text in unquoted)

    return _PARAMETER.sub(format_option, message)
