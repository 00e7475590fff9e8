import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".tools/", "**/testdata/"] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-unused-vars": ["error", { argsIgnorePattern: "^_+$", varsIgnorePattern: "^_$" }],
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
    },
  },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.nodeBuiltin } },
  { files: ["**/*.cjs"], languageOptions: { globals: globals.node } },
  {
    // The module backend's library has only the language's own globals, and what its loader passes it.
    files: ["plugins/module/**/*.js"],
    languageOptions: { sourceType: "commonjs", globals: { host: "readonly" } },
  },
];
