// A module hook that has vitest create one more reporter. --reporter would replace those in the
// project's configuration. A vitest without this function is left as it is, and goes unwatched.
'use strict';

const ADDITION = `
;{
  const create = createReporters;
  const reporter = globalThis[Symbol.for('imp.vitest')]?.();
  if (reporter) createReporters = async (...args) => [reporter, ...(await create(...args))];
}
`;

exports.load = (url, context, next) => {
  const extend = (loaded) => {
    if (!url.includes('/vitest/dist/') || !loaded.source) return loaded;
    const source = Buffer.from(loaded.source).toString();
    return /^function createReporters\(/m.test(source) ? { ...loaded, source: source + ADDITION } : loaded;
  };
  const loaded = next(url, context);
  return loaded.then ? loaded.then(extend) : extend(loaded);
};
