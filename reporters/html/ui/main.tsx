import { type JSX, render } from 'preact'
import { embeddedSource } from './data/embedded.js'
import type { ReportData } from './data/source.js'
import { useRoute } from './route.js'
import { RunPage } from './run-page.js'
import { Served } from './served.js'
import { restoreTheme } from './theme.js'
import { Versions } from './versions/versions.js'
import './styles/index.css'

function Report({ source }: { source: ReportData }): JSX.Element {
  return <RunPage source={source} route={useRoute()} />
}

restoreTheme()
const versions = document.getElementById('versions')?.textContent
const page = versions ? (
  <Versions {...JSON.parse(versions)} />
) : 'served' in document.body.dataset ? (
  <Served />
) : (
  <Report source={embeddedSource()} />
)
render(page, document.getElementById('app') as HTMLElement)
