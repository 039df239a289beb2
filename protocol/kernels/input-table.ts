import { Enumeration } from '../record.ts';

/** The floats from which `quantise` makes the levels of one plane. Tables lie end to end. */
export const inputTable = new Enumeration('InputTable', {
  steps: [0, 'The number of thresholds, which is the same for every plane.'],
  mirrored: [1, 'Not 0 if the level falls as the value rises.'],
  slope: [2, 'With `offset`, a rising line that is close to n at the nth threshold.'],
  offset: [3, 'See `slope`.'],
  margin: [4, 'More than the line’s largest error at a threshold.'],
  lowest: [5, 'The number of thresholds that every value reaches.'],
  highest: [6, 'The number of thresholds that any value reaches.'],
  thresholds: [
    7,
    'The first threshold, in rising order. NaN stands for one that is never reached.',
  ],
});
export const InputTable = inputTable.codes;
