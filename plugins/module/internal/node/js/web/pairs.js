// The ways to go through a list of names and values, for a class that has `entries`.

module.exports = class Pairs {
  *keys() {
    for (const [name] of this) yield name;
  }

  *values() {
    for (const [, value] of this) yield value;
  }

  [Symbol.iterator]() {
    return /** @type {any} */ (this).entries();
  }

  forEach(callback, self) {
    for (const [name, value] of this) callback.call(self, value, name, this);
  }
};
