// The page of `runrecord compare`: the report's script and styles, with other data.
import { writeText } from '../../src/store/write.js'
import { pageOf } from './page.js'
import type { VersionsPage } from './types.js'

/** Writes the page as one file that opens from disk. */
export function writeVersionsPage(path: string, data: VersionsPage): void {
  const { markup, script } = pageOf(false)
  const json = JSON.stringify(data).replaceAll('<', '\\u003c')
  writeText(path, `${markup}<script type="application/json" id="versions">${json}</script>\n${script}`)
}
