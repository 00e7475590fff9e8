// Turns a file operation into an asynchronous one. The work is done at once, so that an error's stack has the guest's
// call in it, and the outcome is delivered in a later turn of the loop.

const { complete } = require("../core/loop.js");

/** Calls back with an error, or with null and any result. A mistake in the arguments is thrown instead. */
function withCallback(operation, callback, ...extra) {
  let result;
  try {
    result = operation();
  } catch (error) {
    if (error instanceof TypeError || error.code === "ERR_OUT_OF_RANGE") throw error;
    return complete(callback, error);
  }
  return result === undefined ? complete(callback, null) : complete(callback, null, result, ...extra);
}

function withPromise(operation) {
  return new Promise((resolve, reject) => {
    try {
      complete(resolve, operation());
    } catch (error) {
      complete(reject, error);
    }
  });
}

const either = (operation, callback) => (callback ? withCallback(operation, callback) : withPromise(operation));

module.exports = { withCallback, withPromise, either };
