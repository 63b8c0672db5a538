// The words for a judge's figures, shared by the terminal and the report.
import type { Interval } from '../../stats/wilson.js'
import { oneLine, percent, plural } from '../../text/format.js'
import { listed } from '../diff/wording.js'
import type { Calibration } from './types.js'

/** `95% interval 61.0% to 75.5%`. */
export const rangeText = ({ low, high }: Interval): string => `95% interval ${percent(low)} to ${percent(high)}`

/** How many labels a judge's figures rest on, and where they are. */
export function labelsText({ labels, labels_from }: Calibration, runId: string): string {
  const runs = labels_from.map((id) => (id === runId ? 'this run' : `run ${oneLine(id)}`))
  return `${plural(labels, 'label')} in ${listed(runs)}`
}

/** An item to label, as it is named in a list. */
export const itemText = ({ case_id, trial }: Calibration['next'][number]): string =>
  oneLine(case_id) + (trial > 1 ? `, trial ${trial}` : '')
