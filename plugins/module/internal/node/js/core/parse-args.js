// util.parseArgs.

const { coded } = require("./errors.js");

const mistake = (code, message) => coded(TypeError, `ERR_PARSE_ARGS_${code}`, message);

function* tokenize(args, options) {
  const longName = (short) => Object.keys(options).find((name) => options[name].short === short) ?? short;
  const takesValue = (name) => Object.hasOwn(options, name) && options[name].type === "string";
  let ended = false;
  for (let next = 0; next < args.length;) {
    const index = next++;
    const arg = args[index];
    const option = (name, rawName, inline) => {
      const value = inline ?? (takesValue(name) && next < args.length ? args[next++] : undefined);
      return {
        kind: "option",
        name,
        rawName,
        index,
        value,
        inlineValue: value === undefined ? undefined : inline !== undefined,
      };
    };
    if (ended || !arg.startsWith("-") || arg === "-") {
      yield { kind: "positional", index, value: arg };
    } else if (arg === "--") {
      ended = true;
      yield { kind: "option-terminator", index };
    } else if (arg.startsWith("--")) {
      const [, name, value] = /^--(.[^=]*)(?:=(.*))?$/s.exec(arg);
      yield option(name, `--${name}`, value);
    } else {
      for (let i = 1; i < arg.length; i++) {
        const name = longName(arg[i]);
        yield option(name, `-${arg[i]}`, (takesValue(name) && arg.slice(i + 1)) || undefined);
        if (takesValue(name)) break;
      }
    }
  }
}

function checkOption(token, option, allowPositionals) {
  if (!option) {
    const hint =
      ". To specify a positional argument starting with a '-', " +
      `place it at the end of the command after '--', as in '-- "${token.rawName}"`;
    throw mistake("UNKNOWN_OPTION", `Unknown option '${token.rawName}'${allowPositionals ? hint : ""}`);
  }
  const names = `${option.short ? `-${option.short}, ` : ""}--${token.name}`;
  if (option.type === "boolean" && token.value !== undefined)
    throw mistake("INVALID_OPTION_VALUE", `Option '${names}' does not take an argument`);
  if (option.type === "string" && token.value === undefined)
    throw mistake("INVALID_OPTION_VALUE", `Option '${names} <value>' argument missing`);
  if (token.inlineValue === false && /^-./.test(token.value))
    throw mistake("INVALID_OPTION_VALUE", `Option '${token.rawName}' argument is ambiguous.`);
}

/** @param {Record<string, any>} config */
module.exports = function parseArgs(config = {}) {
  const {
    args = require("../node/process.js").argv.slice(2),
    options = {},
    strict = true,
    allowPositionals = !strict,
  } = config;
  const tokens = [...tokenize(args, options)];
  const values = Object.create(null);
  const positionals = [];
  for (const token of tokens) {
    if (token.kind === "positional") {
      if (!allowPositionals) {
        throw mistake(
          "UNEXPECTED_POSITIONAL",
          `Unexpected argument '${token.value}'. This command does not take positional arguments`,
        );
      }
      positionals.push(token.value);
    }
    if (!("name" in token)) continue;
    const negated = config.allowNegative && token.name.startsWith("no-") && token.value === undefined;
    if (negated) token.name = token.name.slice(3);
    const option = Object.hasOwn(options, token.name) ? options[token.name] : undefined;
    if (strict) checkOption(token, option, allowPositionals);
    const value = token.value ?? !negated;
    values[token.name] = option?.multiple ? [...(values[token.name] ?? []), value] : value;
  }
  for (const [name, option] of Object.entries(options)) {
    if (option.default !== undefined) values[name] ??= option.default;
  }
  return config.tokens ? { values, positionals, tokens } : { values, positionals };
};
