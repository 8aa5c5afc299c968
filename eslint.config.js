// A page's scripts are concatenated into one module, so they are linted that way. A name that is
// undefined or unused in either page is an error.

import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const BROWSER_GLOBALS =
  "Blob DecompressionStream Event Response URL URLSearchParams " +
  "atob document history location setTimeout window";

function readBundles(manifestPath) {
  const bundles = JSON.parse(readFileSync(manifestPath, "utf8"));
  return Object.entries(bundles).map(([page, { scripts }]) => {
    const texts = scripts.map((name) => readFileSync(join(dirname(manifestPath), name), "utf8"));
    // The original file and line of each line in the concatenation.
    const locations = texts.flatMap((text, index) =>
      text.split("\n").map((_, lineIndex) => `${scripts[index]}:${lineIndex + 1}`),
    );
    return { page, scripts, text: texts.join("\n"), locations };
  });
}

const bundleProcessor = {
  preprocess(_text, manifestPath) {
    const bundles = readBundles(manifestPath);
    const unlisted = readdirSync(dirname(manifestPath)).filter(
      (name) => name.endsWith(".js") && !bundles.some(({ scripts }) => scripts.includes(name)),
    );
    if (unlisted.length) throw new Error(`No bundle lists ${unlisted.join(", ")}.`);
    return bundles.map(({ page, text }) => ({ filename: `${page}.js`, text }));
  },
  postprocess(messagesByBundle, manifestPath) {
    return readBundles(manifestPath).flatMap(({ page, locations }, index) =>
      messagesByBundle[index].map((problem) => ({
        ...problem,
        message: `${locations[problem.line - 1]} (${page} page): ${problem.message}`,
      })),
    );
  },
};

export default [
  { files: ["**/bundles.json"], processor: bundleProcessor },
  {
    files: ["**/bundles.json/*.js"],
    languageOptions: {
      // Listed explicitly, so that an undefined `name` or `status` is not taken for a global.
      globals: Object.fromEntries(BROWSER_GLOBALS.split(" ").map((name) => [name, "readonly"])),
    },
    rules: {
      "array-callback-return": "error",
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-const-assign": "error",
      "no-dupe-keys": "error",
      // Names come from users' files, so they must never be parsed as markup.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
      "no-shadow": "error",
      "no-undef": "error",
      "no-unreachable": "error",
      "no-unused-vars": "error",
      "no-use-before-define": ["error", { functions: false, variables: false }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
