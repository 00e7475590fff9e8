const finished = require("../../streams/finished.js");
const { run, isStream } = require("../../streams/pipeline.js");

const promised = (start) =>
  new Promise((resolve, reject) => start((error, value) => (error ? reject(error) : resolve(value))));

exports.finished = (stream, options) => promised((callback) => finished(stream, options, callback));

exports.pipeline = (...stages) =>
  promised((callback) => {
    const last = stages.at(-1);
    const hasOptions =
      typeof last === "object" && !isStream(last) && !Array.isArray(last) && !last.getWriter && !last.writable;
    const options = hasOptions ? stages.pop() : {};
    run(stages.length === 1 && Array.isArray(stages[0]) ? stages[0] : stages, options, callback);
  });
