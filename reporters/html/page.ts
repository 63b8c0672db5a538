import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'

const built = new URL(import.meta.url.endsWith('.ts') ? '../../dist/' : './', import.meta.url)
const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`

/**
 * The page's markup, its script element, and its content security policy: no script or style but ours, and no
 * request, except to its own server if it is `served`.
 */
export function pageOf(served: boolean): { markup: string; script: string; policy: string } {
  const script = readFileSync(new URL('report-ui.js', built), 'latin1')
  const style = readFileSync(new URL('report-ui.css', built), 'latin1')
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    'img-src data: blob:',
    `connect-src '${served ? 'self' : 'none'}'`,
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ')
  const markup = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>Eval report</title>
<style>${style}</style>
<body${served ? ' data-served' : ''}>
<div id="app"></div>
<noscript>This report needs JavaScript. <code>runrecord show</code> prints the same run in a terminal.</noscript>
`
  return { markup, script: `<script>${script}</script>\n`, policy }
}
