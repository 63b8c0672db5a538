// The comparison itself must find each kind of break, and let each kind of addition through.
import type { z } from 'zod'
import type { Breaks, Same } from './breaks.js'

type Is<Claim extends true> = Claim
type In<Old, New> = Breaks<Old, New, 'in', 'x'>
type Out<Old, New> = Breaks<Old, New, 'out', 'x'>

export type Found = [
  Is<Same<In<{ a?: 1; b?: 1 }, { a?: 1; c?: 1 }>, 'x.b is gone'>>,
  Is<Same<In<{ a?: 1 }, { a?: 1; b: 1 }>, 'x.b is now required'>>,
  Is<Same<In<{ a?: unknown }, { a: unknown }>, 'x.a is now required'>>,
  Is<Same<In<'a' | 'b', 'a'>, 'x lost b'>>,
  Is<Same<In<unknown, string>, 'x is narrowed'>>,
  Is<Same<In<readonly 1[], 1[]>, 'x differs in readonly'>>,
  Is<Same<In<{ grade(r: { a: 1 }): 1 }, { grade(r: { b: 1 }): 1 }>, 'x.grade(0).a is gone'>>,
  Is<Same<Out<{ a: { b: 1 }[] }, { a: { c: 1 }[] }>, 'x.a[].b is gone'>>,
  Is<Same<Out<{ a: 1 }, { a?: 1 }>, 'x.a may now be undefined'>>,
  Is<Same<Out<Promise<string>, Promise<string | null>>, 'x may now be null'>>,
  Is<Same<Out<AsyncIterable<{ a: 1 }>, AsyncIterable<{ b: 1 }>>, 'x[].a is gone'>>,
  Is<Same<Out<{ a: 1 }, { a: unknown }>, 'x.a lost its type'>>,
  Is<Same<Out<{ m(a: 1 | 2): void }, { m(a: 1): void }>, 'x.m(0) lost 2'>>,
  Is<Same<Out<(a: 1, b?: 1) => void, (a: 1) => void>, 'x(1) is gone'>>,
  Is<Same<Out<(a: 1) => void, (a: 1, b: 1) => void>, 'x needs more arguments'>>,
  Is<Same<Out<{ (a: 1): void; (a: 2): void }, (a: 2) => void>, 'x(0) lost 1'>>,
  Is<Same<Out<() => 1, () => Promise<1>>, 'x() lost 1' | 'x() may now be an object'>>,
  Is<Same<Out<z.ZodObject<{ a: z.ZodString }>, z.ZodObject<{ b: z.ZodString }>>, 'x.a is gone'>>,
]

export type Allowed = [
  Is<Same<In<{ a?: 1 }, { a?: 1 | 2; b?: 1 }>, never>>,
  Is<Same<In<(a: 1) => void, (a: 1, more: 2) => void>, never>>,
  Is<Same<Out<{ a: 'a' }, { a: 'a' | 'b'; b: 1 }>, never>>,
  Is<Same<Out<{ type: 'a' }, { type: 'a' } | { type: 'b' }>, never>>,
  Is<Same<Out<(a: 1) => void, (a: 1 | 2, b?: 1) => 1>, never>>,
  Is<Same<Out<(a: 1) => void, { (a: 1): void; (a: 2, b: 2): void }>, never>>,
]
