/** A character as `\u2028`. */
export const unicodeEscape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`

/** YAML whose strings are quoted as in JSON, with the characters escaped that JSON allows bare and YAML does not. */
export const escapedForYaml = (yaml: string): string =>
  yaml.replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape)

/** The pattern for a name that stands by itself, and not inside a longer one. */
export const wholeName = (name: string): RegExp => new RegExp(`(?<![\\w-])${name.replace(/\W/g, '\\$&')}(?![\\w-])`)
