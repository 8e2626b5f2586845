// A module hook that adds a few lines to a runner's source. A runner built otherwise is left as it is,
// and goes unwatched.
'use strict';

const ADDITIONS = [
  {
    // One more reporter: --reporter would replace those in the project's configuration.
    path: '/vitest/dist/',
    has: /^function createReporters\(/m,
    code: `
      const create = createReporters;
      const reporter = globalThis[Symbol.for('imp.runner')]?.();
      if (reporter) createReporters = async (...args) => [reporter, ...(await create(...args))];`,
  },
  {
    // ava takes no reporter of another's making.
    path: '/ava/lib/run-status.js',
    has: /class RunStatus\b[^]*\bemitStateChange\(/,
    code: `
      const { emitStateChange } = RunStatus.prototype;
      const listener = globalThis[Symbol.for('imp.runner')]?.();
      if (listener) RunStatus.prototype.emitStateChange = function (event) {
        listener(event);
        return emitStateChange.call(this, event);
      };`,
  },
];

exports.load = (url, context, next) => {
  const extend = (loaded) => {
    const addition = ADDITIONS.find(({ path }) => url.includes(path));
    if (!addition || !loaded.source) return loaded;
    const source = Buffer.from(loaded.source).toString();
    return addition.has.test(source) ? { ...loaded, source: `${source}\n;{${addition.code}\n}\n` } : loaded;
  };
  const loaded = next(url, context);
  return loaded.then ? loaded.then(extend) : extend(loaded);
};
