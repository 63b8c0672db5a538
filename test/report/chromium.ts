import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

/** The headless shell draws no browser around the page, which saves a fifth of these tests' work. */
const NAMES = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome']
const onPath = (process.env.PATH ?? '').split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)))
const executablePath = process.env.CHROMIUM_PATH || onPath.find((path) => existsSync(path))
const MISSING = 'No Chromium was found. Put `chromium` on PATH, or set CHROMIUM_PATH.'

/** Whether to skip the browser tests. With RUNRECORD_REQUIRE_ALL they run, and fail. */
export function lacksChromium() {
  if (executablePath || process.env.RUNRECORD_REQUIRE_ALL) return false
  process.stderr.write(`Skipping the browser tests. ${MISSING}\n`)
  return true
}

export async function launchChromium() {
  if (!executablePath) throw new Error(MISSING)
  const { chromium } = await import('playwright-core')
  const args = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--no-first-run']
  return chromium.launch({ executablePath, args })
}
