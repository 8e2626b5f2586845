// For the runners that are reached through module-hook.cjs.
'use strict';
const { existsSync, realpathSync } = require('node:fs');
const Module = require('node:module');
const { pathToFileURL } = require('node:url');
const reports = require('./report.cjs');

exports.is = (path) => existsSync(process.argv[1] ?? '') && path.test(realpathSync(process.argv[1]));

// If this process is the program at `path`, the hook's added lines get what `create` makes of the report.
exports.watch = (runner, path, create) => {
  if (!exports.is(path)) return;
  const hook = require.resolve('./module-hook.cjs');
  const hooks = Module.registerHooks ? Module.registerHooks(require(hook)) : Module.register?.(pathToFileURL(hook));
  globalThis[Symbol.for('imp.runner')] = () => {
    hooks?.deregister();
    return reports.folder() && create(reports.claim(runner));
  };
};
