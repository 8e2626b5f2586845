// Overhears the events of every emitter, which finds a runner whatever its version and module system.
'use strict';
const { prototype } = require('node:events');
const reports = require('./report.cjs');

const listeners = new Map();
const { emit } = prototype;

function overhear(type, ...args) {
  const isFound = reports.current && !reports.current.isWaiting;
  if (isFound && prototype.emit === overhear) prototype.emit = emit;
  listeners.get(type)?.(this, ...args);
  return emit.call(this, type, ...args);
}

// `listener` gets the emitter and the event's arguments, at least until some runner has claimed the report.
exports.on = (type, listener) => {
  listeners.set(type, listener);
  prototype.emit = overhear;
};
