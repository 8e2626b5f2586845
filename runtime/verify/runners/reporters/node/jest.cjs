// A jest reporter, added to the resolved configuration: --reporters would replace the project's own.
'use strict';
const Module = require('node:module');
const reports = require('./report.cjs');

const STATUSES = { passed: 'passed', failed: 'failed' };

module.exports = class Reporter {
  onRunStart() {
    reports.current.finished(false);
  }

  onTestResult(_test, { testFilePath, testResults, testExecError }) {
    for (const { ancestorTitles, title, status, failing, ...failure } of testResults) {
      const expectedToFail = failing && status === 'passed';
      const outcome = expectedToFail ? 'skipped' : (STATUSES[status] ?? 'skipped');
      reports.current.add(testFilePath, [...ancestorTitles, title], outcome, causeOf(failure));
    }
    if (testExecError) reports.current.add(testFilePath, [], 'broken');
  }

  onRunComplete() {
    reports.current.finished(true);
  }

  getLastError() {}

  static watch() {
    const load = Module._load;
    Module._load = function (request, ...rest) {
      const loaded = load.call(this, request, ...rest);
      if (request !== 'jest-config' || !loaded.readConfigs) return loaded;
      const readConfigs = (...args) => {
        const read = loaded.readConfigs(...args);
        return read.then ? read.then(withReporter) : withReporter(read);
      };
      return { __esModule: true, ...loaded, readConfigs };
    };
  }
};

// From a worker process, an error arrives without its name. Its text starts with that.
function causeOf({ failureMessages: [text] = [], failureDetails: [error] = [] }) {
  if (!text) return undefined;
  const [, name, message] = text.match(/^(?:(\w+)(?: \[\w+\])?: )?(.*)/);
  return reports.cause({ ...error, name, message }, text.includes('_callCircusHook'));
}

function withReporter(read) {
  if (!reports.folder() || read.globalConfig.listTests) return read;
  // Without tests jest calls no reporter, and that is no early exit.
  reports.claim('jest').finished(true);
  const reporters = [...(read.globalConfig.reporters ?? [['default', {}]]), [__filename, {}]];
  return { ...read, globalConfig: Object.freeze({ ...read.globalConfig, reporters }) };
}
