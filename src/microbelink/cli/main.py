"""The `microbelink` command."""

import atexit
import gc
import io
import os
import pkgutil
import signal
import sys
import threading
import warnings
from contextlib import suppress
from functools import partial
from typing import Any, override

import click

from microbelink.cli import commands
from microbelink.cli.messages import to_command_wording
from microbelink.cli.output import print_notes
from microbelink.core.exceptions import InputError
from microbelink.core.progress import show_progress
from microbelink.core.version import __version__
from microbelink.io.escaping import escape_control_characters
from microbelink.io.inputs import protect_inputs

#: Imports allocate most objects, and free none, so frequent collections only cost time.
_GC_THRESHOLD = 3_000_000
_TERMINATION_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


class _CommandError(click.ClickException):
    exit_code = 2


def _discard_unwritable_output() -> None:
    """Redirect a stream that cannot be flushed, or the interpreter reports it again at exit."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _LazyGroup(click.Group):
    """Imports a command's module on first use, and converts exceptions to exit statuses."""

    @override
    def main(self, *args: Any, **kwargs: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # The terminal may lack a character.
            sys.stdout.reconfigure(errors="backslashreplace")
        thresholds = gc.get_threshold()
        gc.set_threshold(_GC_THRESHOLD)
        try:
            return super().main(*args, **kwargs)
        except OSError as error:  # Click itself exits silently on a closed pipe.
            target = f" ({error.filename})" if error.filename else ""
            message = f"Input or output failed: {error.strerror or error}{target}."
            with suppress(OSError):
                _CommandError(escape_control_characters(message)).show()
            _discard_unwritable_output()
            sys.exit(_CommandError.exit_code)
        finally:
            gc.set_threshold(*thresholds)
            atexit.register(gc.freeze)  # The interpreter's last collection only delays the exit.

    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    @override
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = pkgutil.resolve_name(f"{commands.__name__}.{cmd_name}:{cmd_name}")
        return command

    @override
    def invoke(self, ctx: click.Context) -> Any:
        arguments = list(ctx.args)  # Those after the command's name; `invoke` clears them.
        if sys.stderr.isatty():
            ctx.with_resource(show_progress())
        if threading.current_thread() is threading.main_thread():
            # SystemExit unwinds the stack, which removes temporary files as Ctrl-C does.
            for number in _TERMINATION_SIGNALS:
                if signal.getsignal(number) != signal.SIG_IGN:  # As nohup sets it.
                    handler = signal.signal(number, lambda number, _: sys.exit(128 + number))
                    ctx.call_on_close(partial(signal.signal, number, handler))
        try:
            with warnings.catch_warnings(), protect_inputs():
                warnings.showwarning = lambda message, *_, **__: print_notes(f"Warning: {message}")
                return super().invoke(ctx)
        except InputError as error:
            command = self.get_command(ctx, ctx.invoked_subcommand or "") or self
            if isinstance(command, click.Group) and arguments:
                command = command.get_command(ctx, arguments[0]) or command
            lines = to_command_wording(str(error), command).split("\n")
            raise _CommandError("\n".join(map(escape_control_characters, lines))) from error
        except MemoryError as error:
            raise _CommandError(
                "Out of memory. Use fewer --jobs, less data, or --model ease."
            ) from error
        except KeyboardInterrupt:
            print_notes("Stopped.")
            ctx.exit(128 + signal.SIGINT)


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="microbelink")
def main() -> None:
    """Find what is known about microbes and a disease, what is new, and what to test next.

    \b
    Try these. For real work, replace example with atlas, the public databases.
      microbelink evidence example --disease "Crohn's disease"
      microbelink match RESULTS.tsv example --disease "Crohn's disease" --site gut
      microbelink predict example --disease "Crohn's disease"
    """  # noqa: D301  # Click needs the backspace character to keep the line unwrapped.
