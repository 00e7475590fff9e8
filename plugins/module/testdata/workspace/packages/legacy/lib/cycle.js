module.exports = Object.keys(require("./main"));
