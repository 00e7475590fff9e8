// Ways to define properties as the platform's own are defined.

const { defineProperty } = Object;

/**
 * Describes a plain property. It inherits nothing that a guest may have put on Object.prototype.
 * @returns {PropertyDescriptor}
 */
const plain = (value, enumerable) =>
  /** @type {object} */ ({ __proto__: null, value, writable: true, configurable: true, enumerable });

/** Defines a property that is not enumerable. */
function hide(object, name, value) {
  defineProperty(object, name, plain(value, false));
}

/**
 * Defines properties whose values are made when they are first read.
 * @param {object} object
 * @param {Record<string | symbol, () => any>} makers
 */
function lazily(object, makers, enumerable = true) {
  for (const name of Reflect.ownKeys(makers)) {
    const settle = (value) => {
      Reflect.defineProperty(object, name, plain(value, enumerable));
      return value;
    };
    defineProperty(object, name, { get: () => settle(makers[name]()), set: settle, configurable: true, enumerable });
  }
}

/** Gives a class the tag that Object.prototype.toString shows. */
function tag(type, name = type.name) {
  defineProperty(type.prototype, Symbol.toStringTag, { value: name, configurable: true });
}

/** Makes one constructor function extend another. Unlike a class, it can then be called on an existing object. */
function inherit(child, parent) {
  Object.setPrototypeOf(child.prototype, parent.prototype);
  Object.setPrototypeOf(child, parent);
}

/** Adds methods and accessors to a prototype. */
function mixIn(prototype, members) {
  Object.defineProperties(prototype, Object.getOwnPropertyDescriptors(members));
}

const customInspect = Symbol.for("nodejs.util.inspect.custom");
const customPromisify = Symbol.for("nodejs.util.promisify.custom");

module.exports = { plain, hide, lazily, tag, inherit, mixIn, customInspect, customPromisify };
