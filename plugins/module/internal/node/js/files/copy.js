// fs.cp.

const { coded } = require("../core/errors.js");
const path = require("../node/path.js");
const { pathOf } = require("./arguments.js");
const { copyFile } = require("./content.js");
const { withPromise } = require("./later.js");
const names = require("./names.js");

function refuse(code, errno, heading, reason, at) {
  const message = `${heading}: cp returned ${errno} (${reason}) ${at}`;
  return coded(Error, `ERR_FS_${code}`, message, { errno: errno === "EEXIST" ? 17 : 22, syscall: "cp", path: at });
}

function checkPair(from, to, source, target, options) {
  if (target?.ino === source.ino && target.dev === source.dev) {
    throw refuse("CP_EINVAL", "EINVAL", "Invalid src or dest", "src and dest cannot be the same", to);
  }
  if (target && source.isDirectory() !== target.isDirectory()) {
    const [code, what] = source.isDirectory() ? ["DIR_TO_NON_DIR", "non-directory"] : ["NON_DIR_TO_DIR", "directory"];
    throw refuse(`CP_${code}`, "EINVAL", `Cannot overwrite ${what}`, `with ${from}`, to);
  }
  if (!source.isDirectory()) return;
  if (!options.recursive)
    throw refuse("EISDIR", "EISDIR", "Path is a directory", `${from} is a directory (not copied)`, from);
  if (path.resolve(to).startsWith(`${path.resolve(from)}/`)) {
    throw refuse(
      "CP_EINVAL",
      "EINVAL",
      "Invalid src or dest",
      `cannot copy ${from} to a subdirectory of self ${to}`,
      to,
    );
  }
}

/** Copies a tree. It yields each answer of the filter, which may be a promise, and is sent back its value. */
function* copy(from, to, options) {
  if (options.filter && !(yield options.filter(from, to))) return;
  const stat = options.dereference ? names.stat : names.lstat;
  const [source, target] = [stat(from), stat(to, { throwIfNoEntry: false })];
  checkPair(from, to, source, target, options);
  names.mkdir(source.isDirectory() ? to : path.dirname(to), { recursive: true });
  if (source.isDirectory()) {
    for (const name of names.readdir(from)) yield* copy(path.join(from, name), path.join(to, name), options);
    if (!target) names.chmod(to, source.mode);
    return;
  }
  if (target && options.force === false) {
    if (options.errorOnExist) throw refuse("CP_EEXIST", "EEXIST", "Target already exists", `${to} already exists`, to);
    return;
  }
  if (target) names.unlink(to);
  if (source.isSymbolicLink()) {
    const link = names.readlink(from);
    names.symlink(options.verbatimSymlinks ? link : path.resolve(path.dirname(from), link), to);
    return;
  }
  copyFile(from, to);
  names.chmod(to, source.mode);
  if (options.preserveTimestamps) names.utimes(to, source.atime, source.mtime);
}

const start = (from, to, options) => copy(pathOf(from, "src"), pathOf(to, "dest"), options ?? {});

exports.cpSync = function cpSync(from, to, options) {
  const steps = start(from, to, options);
  for (let step = steps.next(); !step.done;) step = steps.next(step.value);
};

exports.cp = async function cp(from, to, options) {
  const steps = start(from, to, options);
  for (let step = await withPromise(() => steps.next()); !step.done;) step = steps.next(await step.value);
};
