import type { Strata } from '../../stats/corrected-rate.js'
import type { Interval } from '../../stats/wilson.js'

/** What the labels of an earlier run say about one judge. */
export interface EarlierLabels extends Strata {
  judge: string
  run_id: string
}

/** Why a judge has no corrected rate. */
export interface CalibrationRefusal {
  kind: 'too_few_labels' | 'no_better_than_chance' | 'labels_do_not_fit'
  message: string
}

/** One judge's figures. Rates count trials, and errors stay in them. */
export interface Calibration {
  name: string
  items: number
  raw_rate: number
  corrected_rate: number | null
  /** For the rate that labelling all of this run would give. */
  interval: Interval | null
  /** For the rate on other cases of the same kind, as the interval of a plain pass rate is. */
  population_interval: Interval | null
  sensitivity: number | null
  sensitivity_interval: Interval | null
  specificity: number | null
  specificity_interval: Interval | null
  /** How many labels the figures rest on, and the runs that hold them. */
  labels: number
  labels_from: string[]
  /** How many more labels in this run would let it be corrected by its own. */
  labels_needed: number
  refusal: CalibrationRefusal | null
  warnings: string[]
  /** The items to label next. */
  next: { case_id: string; trial: number }[]
}
