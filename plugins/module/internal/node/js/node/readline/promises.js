const { customPromisify } = require("../../core/define.js");
const readline = require("../readline.js");

class Interface extends readline.Interface {
  question(query, options) {
    return super.question[customPromisify].call(this, query, options);
  }
}

module.exports = { Interface, createInterface: (input, output) => new Interface(input, output) };
