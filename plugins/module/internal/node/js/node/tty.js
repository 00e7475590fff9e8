// A guest never has a terminal.

exports.isatty = () => false;
