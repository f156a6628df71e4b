// A part is a function of an Answer. It returns a handler for each type of frame that it shows.

import { actions } from "./actions.js";
import { approvals } from "./approvals.js";
import { calls } from "./calls.js";
import { chained } from "./chained.js";
import { charts } from "./charts.js";
import { citations } from "./citations.js";
import { connect } from "./connect.js";
import { feedback } from "./feedback.js";
import { notes } from "./notes.js";
import { output } from "./output.js";
import { reasoning } from "./reasoning.js";
import { text } from "./text.js";

export const PARTS = [text, reasoning, calls, charts, approvals, output, chained, citations, notes, connect, actions, feedback];
