console.log("second");
exports.name = "second";
