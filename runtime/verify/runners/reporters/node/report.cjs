// One runner's report. ../__init__.py has the format.
'use strict';
// Taken now, because tests mock these.
const { existsSync, openSync, writeSync } = require('node:fs');
const { stringify } = JSON;

const REPORTS = 'IMP_TEST_REPORTS';
const argv = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
const launch = { argv, cwd: process.cwd(), env: { ...process.env } };

class Report {
  constructor(runner, path, folder) {
    this.file = openSync(`${folder}/${Date.now()}-${process.pid}.jsonl`, 'a');
    this.failed = false;
    this.write({ runner, path });
    this.write(launch);
  }

  write(record) {
    writeSync(this.file, `${stringify(record)}\n`);
  }

  add(path, names, status, cause) {
    this.failed ||= status === 'failed' || status === 'broken';
    this.write({ path, names, status, cause });
  }

  finished(finished) {
    this.write({ finished });
  }
}

// The folder for reports, unless a runner above this process has taken it.
exports.folder = () => (existsSync(process.env[REPORTS] ?? '') ? process.env[REPORTS] : undefined);

exports.claim = (runner, path = process.cwd()) => {
  exports.current = new Report(runner, path, exports.folder());
  delete process.env[REPORTS];
  // Programs that the tests start get the NODE_OPTIONS that they would have without imp.
  const options = (process.env.NODE_OPTIONS ?? '').replace(/ ?--require "[^"]*imp-check-[^"]*"/, '');
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
  return exports.current;
};

// Why a test failed. A matcher's error may be a plain one, whose message starts with its call.
exports.cause = (error, inHook) => {
  if (inHook) return 'set-up';
  const message = String(error?.message).replace(/\x1b\[[\d;]*m/g, '');
  const isMatcher = error?.matcherResult || error?.showDiff || /^((expect|assert)[.(]|Snapshot .* mismatched)/.test(message);
  const isAssertion = isMatcher || error?.code === 'ERR_ASSERTION' || /Assertion/.test(error?.name);
  // An error that comes from another process may have its name only in its stack.
  return isAssertion ? 'assertion' : String(error?.name ?? error?.stack?.match?.(/^\w+(?=: )/)?.[0] ?? 'error');
};

exports.Report = Report;
