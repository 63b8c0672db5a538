import { type JSX, render } from 'preact'
import { embeddedSource } from './data/embedded.js'
import { useLoad } from './data/use-load.js'
import { Pending } from './parts.js'
import { useRoute } from './route.js'
import { RunPage } from './run-page.js'
import { Served } from './served.js'
import './styles/index.css'

function Report(): JSX.Element {
  const route = useRoute()
  const source = useLoad(embeddedSource, 'run')
  if (source.value) return <RunPage source={source.value} route={route} />
  return (
    <main class="page">
      <Pending of={source} />
    </main>
  )
}

render('served' in document.body.dataset ? <Served /> : <Report />, document.getElementById('app') as HTMLElement)
