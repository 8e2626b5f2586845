// A vitest reporter, and the watch for the vitest program.
'use strict';
const program = require('./program.cjs');
const reports = require('./report.cjs');

exports.watch = () => {
  if (!['list', 'bench'].includes(process.argv[2])) program.watch('vitest', /\/vitest\/vitest\.mjs$/, reporter);
};

function reporter(report) {
  let done = false;
  const start = () => report.finished(done);
  const end = (files = []) => {
    if (done) return;
    done = true;
    for (const file of files) record(report, file.filepath, file, file.projectName ? [file.projectName] : []);
    report.finished(true);
  };
  report.finished(true); // without tests no run starts, and that is no early exit
  // The second pair replaces the first since vitest 3.
  return {
    onPathsCollected: start,
    onFinished: end,
    onTestRunStart: start,
    onTestRunEnd: (modules) => end(modules.map((each) => each.task)),
  };
}

function record(report, path, task, names) {
  const { state = task.mode, errors } = task.result ?? {};
  if (task.tasks) {
    for (const child of task.tasks) record(report, path, child, [...names, child.name]);
    // A failed test fails its suite too, but only a suite whose own code failed has errors.
    if ((state === 'fail' && errors?.length) || task.result?.state === 'run') report.add(path, names, 'broken');
  } else if (state === 'fail') {
    report.add(path, names, 'failed', reports.cause(errors?.[0], task.result.hooks?.beforeEach === 'run'));
  } else if (state === 'pass') {
    report.add(path, names, task.fails ? 'skipped' : 'passed');
  } else if (state === 'skip' || state === 'todo') {
    report.add(path, names, 'skipped');
  }
}
