import { dirname, join, resolve } from 'node:path'
import { isFile } from '../paths/look.js'

const JS_IMPORT = /\b(?:from|import|require)[\s(]{0,20}["'](\.\.?\/[^"'\n]{1,300})["']/g
const JS_ENDINGS = ['', '.js', '.ts', '.mjs', '.cjs', '.tsx', '/index.js', '/index.ts']
const PYTHON_IMPORT = /^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^()]*\)|.*)/gm

function ofJavaScript(path: string, text: string): string[] {
  return [...text.matchAll(JS_IMPORT)].flatMap(([, name = '']) => {
    const base = resolve(dirname(path), name)
    // TypeScript names a module by the ending that it will have once compiled.
    return [...JS_ENDINGS.map((ending) => base + ending), base.replace(/js$/, 'ts')].find(isFile) ?? []
  })
}

function ofPython(path: string, text: string, entry: string): string[] {
  return [...text.matchAll(PYTHON_IMPORT)].flatMap(([, dots = '', from = '', list = '']) => {
    const base = dots ? join(path, ...Array(dots.length).fill('..')) : dirname(entry)
    // `from a import b` names a module `a.b` or something in `a`, and either way runs each package above it.
    const names = list.split(',').map((name) => `${from}.${/[\w.]+/.exec(name)?.[0] ?? ''}`)
    return names.flatMap((name) => {
      const parts = name.split('.').filter(Boolean)
      const modules = parts.map((_, at) => join(base, ...parts.slice(0, at + 1)))
      return modules.flatMap((module) => [`${module}.py`, join(module, '__init__.py')]).filter(isFile)
    })
  })
}

/** The files that a script imports: in JavaScript by a relative path, in Python also from the `entry` script's folder. */
export function importsOfScript(path: string, text: string, entry: string): string[] {
  if (/\.[cm]?[jt]sx?$/.test(path)) return ofJavaScript(path, text)
  return path.endsWith('.py') ? ofPython(path, text, entry) : []
}
