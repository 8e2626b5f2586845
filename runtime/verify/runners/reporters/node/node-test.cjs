// Listens to node:test's events in the process that runs the tests. A --test-reporter in NODE_OPTIONS
// would not do: Node refuses to start unless reporters and destinations pair up with the command's own.
'use strict';
const EventEmitter = require('node:events');
const { existsSync } = require('node:fs');
const { resolve } = require('node:path');
const events = require('./events.cjs');
const reports = require('./report.cjs');

const RUNNER = 'node:test';

exports.watch = () => {
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  const isRunner = process.execArgv.includes('--test') && !isChild;
  const isAlone = isRunner && /test-isolation[= ]none/.test(`${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`);
  const isParent = isRunner && !isAlone;
  const entry = isRunner ? undefined : process.argv[1];
  let report = isChild || isAlone ? reports.claim(RUNNER, entry) : undefined;
  let queued = 0;
  let reported = 0;
  let planned = false;
  let drained = false;

  // The parent has no results of its own, but shows that the runner took part if it finds no files.
  const parent = isParent && new reports.Report(RUNNER, process.cwd(), reports.folder());
  if (parent) process.on('exit', () => parent.finished(true));

  // Later streams belong to runs that a test started.
  let listening = false;
  const listen = (stream) => {
    if (listening) return;
    listening = true;
    if (report) report.isWaiting = false;
    const names = [];
    const record = (passed) => (test) => {
      if (!report) return;
      reported += 1;
      const status = statusOf(test, passed);
      const { error } = test.details ?? {};
      const cause = error && reports.cause(error.cause, error.failureType === 'hookFailed');
      const parts = [...names.slice(0, test.nesting), test.name];
      if (status === 'failed' && standsForFile(test)) report.add(resolve(test.name), [], 'broken');
      else if (status && !standsForFile(test)) report.add(entry ?? test.file ?? '', parts, status, cause);
    };
    stream.once('test:enqueue', (test) => {
      // Where the first "test" is a file, child processes run the tests and report them.
      if (!report && !standsForFile(test) && reports.folder()) report = reports.claim(RUNNER, entry);
    });
    stream.on('test:enqueue', () => (queued += 1));
    stream.on('test:start', (test) => (names[test.nesting] = test.name));
    stream.on('test:pass', record(true));
    stream.on('test:fail', record(false));
    stream.on('test:plan', (plan) => (planned ||= plan.nesting === 0));
  };

  // Every emitter's constructor calls init.
  const { init } = EventEmitter;
  EventEmitter.init = function (...args) {
    init.apply(this, args);
    if (this.constructor?.name === 'TestsStream') listen(this);
  };
  // Without child processes, Node 24 makes its stream before it loads this file.
  if (isAlone) {
    report.isWaiting = true;
    events.on('test:enqueue', listen);
  }

  process.once('beforeExit', () => (drained = true));
  process.on('exit', (code) => {
    const usesRunner = process.moduleLoadList.includes('NativeModule test');
    // A test file that was started directly and ended before its first test.
    if (!report && usesRunner && !listening && !isParent && reports.folder()) report = reports.claim(RUNNER, entry);
    if (!report) return;
    // A plain script may end with process.exit(0), but not a file that meant to declare tests.
    report.finished(Boolean(code) || drained || planned || !usesRunner || (queued > 0 && reported >= queued));
    if (code && !report.failed) report.add(entry ?? process.cwd(), [], 'broken');
  });
};

function standsForFile(test) {
  if (!test.file) return existsSync(test.name);
  return test.line === 1 && test.column === 1 && resolve(test.name) === test.file;
}

function statusOf(test, passed) {
  if (test.todo !== undefined && test.todo !== false) return 'skipped';
  if (passed && ((test.skip !== undefined && test.skip !== false) || test.expectFailure)) return 'skipped';
  if (test.details?.type !== 'suite') return passed ? 'passed' : 'failed';
  // A suite is no case, unless its own body or hook failed.
  return passed || test.details.error?.failureType === 'subtestsFailed' ? undefined : 'broken';
}
