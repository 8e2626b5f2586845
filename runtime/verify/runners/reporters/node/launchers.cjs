// Keeps the `node` shim first on the PATH that a package manager gives its scripts. A script such as
// `NODE_OPTIONS=--experimental-vm-modules jest` drops the reporter, and the shim puts it back.
'use strict';
const { ChildProcess } = require('node:child_process');
const { join } = require('node:path');
const reports = require('./report.cjs');

exports.watch = () => {
  const shims = join(reports.folder(), '..', 'shims', 'node');
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    if (reports.folder() && options?.envPairs) {
      options.envPairs = options.envPairs.map((pair) => pair.replace(/^PATH=/, () => `PATH=${shims}:`));
    }
    return spawn.call(this, options);
  };
};
