// Loaded through NODE_OPTIONS into every Node process under a test command.
'use strict';

const supported = parseInt(process.versions.node, 10) >= 18 && !process.permission;

if (supported && require('node:worker_threads').isMainThread && require('./report.cjs').folder()) {
  for (const name of ['launchers', 'node-test', 'jest', 'vitest', 'mocha', 'ava', 'tape', 'tap']) {
    require(`./${name}.cjs`).watch();
  }
}
