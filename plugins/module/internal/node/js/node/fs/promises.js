const { constants } = require("../../files/arguments.js");
const content = require("../../files/content.js");
const { withPromise } = require("../../files/later.js");
const names = require("../../files/names.js");

const handles = () => require("../../files/handle.js");

const { readFile, copyFile, truncate } = content;
for (const [name, operation] of Object.entries({ ...names, readFile, copyFile, truncate })) {
  // What takes a descriptor is a method of FileHandle instead.
  if (!name.startsWith("f"))
    exports[name] = (first, second, third) => withPromise(() => operation(first, second, third));
}

Object.assign(exports, {
  constants,
  open: (path, flags, mode) => withPromise(() => new (handles().FileHandle)(content.open(path, flags, mode))),
  writeFile: (file, data, options) => handles().writeAny(content.writeFile, file, data, options),
  appendFile: (file, data, options) => handles().writeAny(content.appendFile, file, data, options),
  cp: (from, to, options) => require("../../files/copy.js").cp(from, to, options),
});
