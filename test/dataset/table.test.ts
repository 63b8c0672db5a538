import { expect, onTestFinished, test, vi } from 'vitest'
import { seeded } from '../support/random.js'
import { load, refusal, rows } from './scratch.js'

const clean = 'id,question,order_id\na,"Où, là?",00123\nb,Hello,7\n'

test.each([
  ['BOM and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
  ['CR', clean.replaceAll('\n', '\r')],
  ['doubled CR', clean.replaceAll('\n', '\r\r\n')],
  ['an end-of-file mark', `${clean}\x1a`],
  ['UTF-16 with tabs', Buffer.from('\ufeffid\tquestion\torder_id\na\tOù, là?\t00123\nb\tHello\t7', 'utf16le')],
  ['semicolons', 'id;question;order_id\na;Où, là?;00123\nb;Hello;7\n'],
  ['a sep line', 'sep=|\nid|question|order_id\na|Où, là?|00123\nb|Hello|7\n'],
  ['a title', `Refund cases, May\n\n${clean}`],
  ['a padded title and notes', `Refund cases,,\nOwner,Support,\n,,\n${clean}`],
  ['comments', `# one, two, three\n${clean}`],
  ['a Markdown fence', `\`\`\`csv\n${clean}\`\`\`\n`],
  ['empty rows and columns', '\n,id,question,order_id,\n,,,,\n,a,"Où, là?",00123,\n\n,b,Hello,7,\n'],
  ['header case and spaces', ' ID ,QUESTION,Order ID\na,"Où, là?",00123\nb,Hello,7\n'],
  ['spaces after commas', 'id, question, order_id\na, "Où, là?", 00123\nb, Hello, 7\n'],
  ['an index column', ',id,question,order_id\n0,a,"Où, là?",00123\n1,b,Hello,7\n'],
  ['a repeated header', clean.replace('b,', 'id,question,order_id\nb,')],
])('%s gives the cases of a clean file', (_, content) => {
  const { cases, version } = load('a.csv', content)
  expect(cases.map(({ row }) => row)).toEqual([
    { id: 'a', question: 'Où, là?', order_id: '00123' },
    { id: 'b', question: 'Hello', order_id: '7' },
  ])
  expect(version).toBe(load('a.csv', clean).version)
})

test.each(['Quiz\nq,a\nWhy?,So\n', 'Quiz, May\n\nq,a\nWhy?,So\n', 'Quiz, May\nq;a\nWhy?;So\n'])(
  'finds a header that has no reserved name in %j',
  (content) => expect(rows('a.csv', content)).toEqual([{ q: 'Why?', a: 'So' }]),
)

test('a value that is a reserved word is not taken for the header', () => {
  expect(rows('a.csv', 'word,kind\nfield,input\nnet,goal\n')).toHaveLength(2)
  expect(rows('a.csv', 'word,kind\nfield,x\n\nnet,goal\n')).toHaveLength(2)
})

test.each([
  ['question,answer\nWhat is it,a mug\ngoal,expected\nLast,one\n', 3],
  ['question,answer\ngoal,expected\nLast,one\n', 2],
  ['# of items,question\nthree,Hello\nfour,Bye\n', 2],
  ['question\nHello\ngoal\nBye\n', 3],
])('the first line of %j is its header', (content, count) => expect(rows('a.csv', content)).toHaveLength(count))

test.each([
  ['question\nHello there\nThanks,bye\nYes,please\nNo,thanks\n', ':3: the row has 2 cells'],
  ['question,answer\nHello,greet\n\nRefund me,refund,urgent\nWhere is it,status,low\n', ':4: the row has 3 cells'],
  ['utterance\nThanks,bye\nYes,please\n', ':1: this line or line 2 may be the header'],
  ['Said\nHello there\nThanks,bye\nYes,please\n', ':1: this line or line 3'],
  ['Said,Kind\nHello,greet\n\nRefund me,refund,urgent\nWhere is it,status,low\n', ':1: this line or line 4'],
  ['word,kind\nmug,noun\ngoal,expected\nLast,one\n', ':1: this line or line 3'],
  ['# of items,said\nthree,Hello\nfour,Bye\n', ':1: this line or line 2'],
  ['question,answer\nHello,greet\n\nid,input\na,Bye\n', ':1: this line or line 4'],
  ['<!DOCTYPE html>\n<html>\n<p>Sign in</p>\n', ':1: this is a web page'],
  ['input\nHi\n<<<<<<< HEAD\nBye\n=======\nCiao\n>>>>>>> main\n', ':3: this line marks a merge conflict'],
])('no row of %j is dropped or made up in silence', (content, message) => {
  expect(refusal(() => load('a.csv', content))).toContain(`a.csv${message}`)
})

test('a table under a first line of names keeps every row, or is refused', () => {
  const random = seeded(9)
  const cells = ['Hello', 'goal', 'expected', 'input', 'Yes please', '# one', 'a;b', 'Why?', 'text', 'id']
  for (let round = 0; round < 400; round++) {
    const header = random.pick([['question'], ['said'], ['question', 'answer'], ['Said', 'Kind'], ['id', 'text']])
    const row = (at) => [`Row ${at}`, ...Array.from({ length: random.int(3) }, () => random.pick(cells))].join()
    // After an empty line, a wider row with the name of a field is a header under notes.
    const gap = () => (!/said/i.test(header[0]) && random.int(5) === 0 ? '\n' : '')
    const body = Array.from({ length: 2 + random.int(5) }, (_, at) => gap() + row(at))
    const content = [header.join(), ...body].join('\n')
    let count = body.length
    try {
      count = rows('a.csv', content).length
    } catch (error) {
      expect(error.message).toMatch(/a\.csv:\d+: /)
    }
    expect(count, content).toBe(body.length)
  }
})

test('one column may hold other delimiters', () => {
  expect(rows('a.csv', 'question\nyes; no\nleft|right\n')).toEqual([
    { question: 'yes; no' },
    { question: 'left|right' },
  ])
})

test('cells keep their spaces, line breaks and inner quotes, and rows their lines', () => {
  const { cases } = load('a.csv', 'id,input\r\na,"x\r\ny"\r\n\r\nb, 5" screen\r\nc,"""hi"""\r\n')
  expect(cases.map(({ input, line }) => [input, line])).toEqual([
    ['x\ny', 2],
    [' 5" screen', 5],
    ['"hi"', 6],
  ])
  expect(rows('a.tsv', 'id\tinput\na\t"No" she said\n')).toEqual([{ id: 'a', input: '"No" she said' }])
})

test('a column also answers to its header as written', () => {
  expect(rows('a.csv', 'Order ID,userName\n1,x\n')[0]).toMatchObject({ order_id: '1', 'Order ID': '1', userName: 'x' })
})

test.each([
  ['id,input\na,x,y\n', 'a.csv:2: the row has 3 cells but the header on line 1 has 2. Quote'],
  ['id,input,goal\na,x\n', 'a.csv:2: the row has 2 cells'],
  ['input\nhello, world\nbye, world\n', 'a.csv:2: the row has 2 cells'],
  ['question\nhello, world\nbye, world\n', 'a.csv:2: the row has 2 cells'],
  ['id,input\na,x\nb,"open\nc,y\n', 'a.csv:3: a quoted cell is not closed'],
  ['id,input\na,5" x\nb,"open\nc,"y"\n', 'a.csv:3: a quoted cell is not closed'],
  ['id,Input,input\na,b,c\n', 'a.csv:1: two columns are named "input"'],
  ['id,,input\na,b,c\n', 'a.csv:2: column 2 has a value but no name'],
  ['1,Hello\n2,Bye\n', 'a.csv:1: "1" is not a column name'],
  ['id,input,cents\na,x,5\nTotal,,5\n', 'a.csv:3: "Total" looks like a row of totals'],
  ['id,input,price,wait\n,,$,ms\na,x,5,20\n', 'a.csv:2: "$, ms" looks like a row of units'],
  ['mass;speed\n[kg];(km/h)\n1,5;20\n2;\n', 'a.csv:2: "[kg], (km/h)" looks like a row of units'],
  ['id,input,count\n,,-\na,x,5\n', 'a.csv:2: "-" looks like a row of units'],
  ['id,input\n', 'a.csv:1: the file has no cases'],
  ['', 'a.csv:1: the file has no cases'],
])('refuses %j', (content, message) => {
  expect(refusal(() => load('a.csv', content))).toContain(message)
})

test.each([
  ['has an id', 'id,amount\nsign,$\nfive,5\n'],
  ['expects a word for an empty input', 'input,expected\n,error\n1,2\n'],
  ['is in a column of text', 'input,expected\nkg,g\nm,cm\n'],
  ['is in the only column', 'input\n$\n5\n'],
  ['comes later', 'input,expected\n1,2\n,-\n'],
])('a case that %s is no row of units', (_, content) => {
  expect(load('a.csv', content).cases).toHaveLength(2)
})

test('any table that is quoted properly reads back', () => {
  const random = seeded(4)
  for (let round = 0; round < 100; round++) {
    const delimiter = random.pick([',', ';', '\t'])
    const table = Array.from({ length: 1 + random.int(4) }, (_, at) => [`r${at}`, random.text(), random.text()])
    const lines = table.map((cells) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(delimiter))
    const content = [['id', 'input', '__proto__'].join(delimiter), ...lines].join('\n')
    expect(rows('a.csv', content).map(Object.values)).toEqual(table)
  }
})

test.each([
  ['questions', 'Where is my mug?,tracking\nCan I pay later?,billing\nIs it sold out?,stock\n'],
  ['a label that comes again', 'my mug broke,refund\nhello,greeting\nit came late,refund\n'],
  ['numbered ids', 'case-1,hello\ncase-2,bye\n'],
])('a table of %s without a header is refused', (_, content) => {
  expect(refusal(() => load('a.csv', content))).toMatch(/a\.csv.*1.*Add a header row/)
})

test("a form's questions are a header", () => {
  expect(rows('a.csv', 'Name,What went wrong?\nAda,My mug broke.\nBo,Where is it?\n')).toHaveLength(2)
})

test('a header that may be a case gets a warning', () => {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
  onTestFinished(() => warn.mockRestore())
  load('a.csv', 'Customer message,Route to\nWhere is my order?,status\n')
  expect(warn).not.toHaveBeenCalled()
  load('b.csv', 'My mug arrived cracked,refund\nWhere is my order?,status\n')
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringMatching(/b.csv:1.*"My mug arrived cracked" may be a case/))
})
