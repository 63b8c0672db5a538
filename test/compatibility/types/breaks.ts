// Plain assignability is the wrong test for a release. It misses a removed optional field and a method's narrowed
// parameter, and it refuses a new member of a union. So this walks both types, and asks for assignability at the ends.

/** `in` is a value that the user gives to us, `out` one that we give to the user. */
type Flow = 'in' | 'out'

/** The places where `New` breaks a program written against `Old`, as a union of sentences. `never` if there is none. */
export type Breaks<Old, New, F extends Flow, At extends string, Depth extends 0[] = []> = true extends
  | Same<Old, New>
  | (Depth['length'] extends 12 ? true : false)
  ? never
  : IsAny<Old> extends true
    ? `${At} is no longer any`
    : unknown extends Old
      ? F extends 'in'
        ? unknown extends New
          ? never
          : `${At} is narrowed`
        : never
      : unknown extends New
        ? F extends 'out'
          ? `${At} lost its type`
          : never
        : (F extends 'out' ? NewKinds<Old, New, At> : never) | EachMember<Old, New, F, At, [...Depth, 0]>

export type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false
type IsAny<T> = 0 extends 1 & T ? true : false
type Flip<F extends Flow> = F extends 'in' ? 'out' : 'in'

type KindOf<T> = T extends string
  ? 'text'
  : T extends number
    ? 'a number'
    : T extends boolean
      ? 'a boolean'
      : T extends object
        ? 'an object'
        : T extends null
          ? 'null'
          : 'undefined'

/** A result may gain one more word or variant, but not become null, for example. */
type NewKinds<Old, New, At extends string> = `${At} may now be ${Exclude<KindOf<New>, KindOf<Old>>}`

type EachMember<Old, New, F extends Flow, At extends string, Depth extends 0[]> = Old extends object
  ? [Extract<New, object>] extends [never]
    ? `${At} is no longer an object`
    : UnlessOneFits<Candidates<Old, Extract<New, object>, F, At, Depth>>
  : Old extends New
    ? never
    : `${At} lost ${Old extends string | number | boolean | null | undefined ? Old : 'a member'}`

/** Each result is boxed, since a bare `never` would vanish from the union. */
type Candidates<Old, New, F extends Flow, At extends string, Depth extends 0[]> = New extends unknown
  ? [Same<Old, New> extends true ? never : Objects<Old, New, F, At, Depth>]
  : never
type UnlessOneFits<Boxes> = true extends (Boxes extends [never] ? true : false)
  ? never
  : Boxes extends [infer Found]
    ? Found
    : never

type Objects<Old, New, F extends Flow, At extends string, Depth extends 0[]> = Old extends readonly (infer Item)[]
  ? New extends readonly (infer Now)[]
    ? Breaks<Item, Now, F, `${At}[]`, Depth> | (F extends 'in' ? Mutability<Old, New, At> : Mutability<New, Old, At>)
    : `${At} is no longer a list`
  : Old extends PromiseLike<infer Value>
    ? New extends PromiseLike<infer Now>
      ? Breaks<Value, Now, F, At, Depth>
      : `${At} is no longer a promise`
    : Old extends AsyncIterable<infer Item>
      ? New extends AsyncIterable<infer Now>
        ? Breaks<Item, Now, F, `${At}[]`, Depth>
        : `${At} is no longer iterable`
      : Old extends { _zod: { output: infer Value } }
        ? New extends { _zod: { output: infer Now } }
          ? Breaks<Value, Now, 'out', At, Depth> | `${At}.${Exclude<keyof Old, keyof New> & string} is gone`
          : `${At} is no longer a schema`
        : Old extends (...args: never) => unknown
          ? New extends (...args: never) => unknown
            ? EachOverload<Overloads<Old>, Overloads<New>, F, At, Depth>
            : `${At} is no longer a function`
          : Fields<Old, New, F, At, Depth>

type Mutability<Given, Taken, At extends string> = Given extends unknown[]
  ? never
  : Taken extends unknown[]
    ? `${At} differs in readonly`
    : never

type RequiredKeys<T> = keyof { [K in keyof T as Partial<Pick<T, K>> extends Pick<T, K> ? never : K]: 0 }

/** Only `judge()` and `dataset()` make these, so a field that they gain costs the user nothing. */
type MadeByUs = { heldOut: boolean; type: string } | { cases: unknown[]; version: string }

type Fields<Old, New, F extends Flow, At extends string, Depth extends 0[]> =
  | {
      [K in keyof Old]-?: K extends keyof New
        ? Breaks<Old[K], New[K], Old extends MadeByUs ? 'out' : F, `${At}.${NameOf<K>}`, Depth>
        : `${At}.${NameOf<K>} is gone`
    }[keyof Old]
  | (F extends 'out'
      ? never
      : Old extends MadeByUs
        ? never
        : `${At}.${Exclude<RequiredKeys<New>, RequiredKeys<Old>> & string} is now required`)
type NameOf<Key> = string extends Key ? '*' : Key extends string ? Key : '*'

type Overloads<T> = T extends {
  (...args: infer A1): infer R1
  (...args: infer A2): infer R2
  (...args: infer A3): infer R3
  (...args: infer A4): infer R4
  (...args: infer A5): infer R5
}
  ? [A1, R1] | [A2, R2] | [A3, R3] | [A4, R4] | [A5, R5]
  : never

type EachOverload<Old, New, F extends Flow, At extends string, Depth extends 0[]> = Old extends unknown
  ? UnlessOneFits<New extends unknown ? [Signature<Old, New, F, At, Depth>] : never>
  : never

type Signature<Old, New, F extends Flow, At extends string, Depth extends 0[]> = [Old, New] extends [
  [infer Args extends unknown[], infer Result],
  [infer NewArgs extends unknown[], infer NewResult],
]
  ?
      | Arguments<Args, NewArgs, Flip<F>, At, Depth>
      | (F extends 'out'
          ? Blank<Args> extends Blank<NewArgs> | Longer<Args, NewArgs>
            ? never
            : `${At} needs more arguments`
          : never)
      | (Same<Result, void> extends true ? never : Breaks<Result, NewResult, F, `${At}()`, Depth>)
  : `${At} cannot be compared`

type Blank<Args> = { [K in keyof Args]: 0 }
type Longer<Args, NewArgs> = keyof Args extends keyof NewArgs ? never : unknown

type Arguments<Old extends unknown[], New extends unknown[], F extends Flow, At extends string, Depth extends 0[]> = {
  [K in keyof Old & `${number}`]: K extends keyof New
    ? Breaks<Old[K], New[K], F, `${At}(${K})`, Depth>
    : number extends New['length']
      ? Breaks<Old[K], New[number], F, `${At}(${K})`, Depth>
      : `${At}(${K}) is gone`
}[keyof Old & `${number}`]
