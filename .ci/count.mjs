// Adds up Vitest's JSON reports. The last line is `N passed, N failed`, and `, N skipped` if there are any.
import { existsSync, readFileSync } from 'node:fs'

const paths = process.argv.slice(2)
const reports = paths.filter(existsSync).map((path) => JSON.parse(readFileSync(path, 'utf8')))
const files = reports.flatMap((report) => report.testResults)
const count = (file, ...statuses) => file.assertionResults.filter(({ status }) => statuses.includes(status)).length
const sum = (countOf) => files.reduce((total, file) => total + countOf(file), 0)
const skippedIn = (file) => count(file, 'skipped', 'pending', 'todo')

for (const file of files) {
  const name = file.name.slice(file.name.lastIndexOf('/test/') + 1)
  if (skippedIn(file) > 0) console.log(`Skipped ${skippedIn(file)} in ${name}`)
  // It makes a test for each file of the corpus, so without the corpus it has none.
  else if (file.assertionResults.length === 0 && file.status !== 'failed') console.log(`Skipped all of ${name}`)
}

// A file that failed outside its tests has no failed test to count, and neither has a pass that left no report.
const failed = sum((file) => count(file, 'failed') || Number(file.status === 'failed')) + paths.length - reports.length
const skipped = sum(skippedIn)
console.log(`${sum((file) => count(file, 'passed'))} passed, ${failed} failed${skipped ? `, ${skipped} skipped` : ''}`)
