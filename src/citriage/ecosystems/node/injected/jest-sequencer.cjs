// Of the files that Jest found, keeps the wanted ones, in the wanted order.
const { wantedFiles } = require("./probe.cjs");

module.exports = class Sequencer {
  sort(found) {
    return wantedFiles.flatMap((file) => found.filter((test) => test.path === file));
  }

  cacheResults() {}
};
