// Copies the TAP of node-tap's root test, before any reporter rewrites it.
'use strict';
const events = require('./events.cjs');
const reports = require('./report.cjs');

exports.watch = () => {
  let root;
  const claim = (test) => {
    if (root || test.constructor?.name !== 'TAP' || !reports.folder()) return false;
    root = test;
    // The root of the `tap` program has a subtest for each file.
    const isProgram = /\/node_modules\/(\.bin\/tap$|tap\/|@tapjs\/)/.test(process.argv[1]);
    const report = reports.claim('tap', isProgram ? process.cwd() : process.argv[1]);
    const { emit } = test; // a listener would start the stream's flow
    test.emit = function (type, ...args) {
      if (type === 'data') report.write({ tap: String(args[0]), ofFiles: isProgram });
      return emit.call(this, type, ...args);
    };
    report.finished(true); // the TAP's own plan tells
    return true;
  };
  events.on('spawn', claim);
  events.on('data', (test, text) => claim(test) && reports.current.write({ tap: String(text) }));
};
