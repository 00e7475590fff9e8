module.exports = require("../core/timers.js");
