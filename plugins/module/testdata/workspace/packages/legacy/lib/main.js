const path = require("path");
exports.early = 1;
exports.cycle = require("./cycle");
exports.file = path.basename(__filename);
exports.main = require("../package.json").main;
