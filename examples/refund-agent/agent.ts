// An ordinary tool loop on the Anthropic SDK. Only `prompt` and `tool` come from vitest-runrecord, and both
// pass through in production.
import Anthropic from '@anthropic-ai/sdk'
import { prompt, tool } from 'vitest-runrecord/agent'
import { z } from 'zod'

const ORDERS = new Map([
  [
    'A-1001',
    {
      days_since_delivery: 3,
      items: [
        { name: 'Mug', cents: 4200 },
        { name: 'Teapot', cents: 6800 },
      ],
    },
  ],
  ['A-1002', { days_since_delivery: 95, items: [{ name: 'Skillet', cents: 8900 }] }],
])

function define<Input extends z.ZodObject>(
  name: string,
  description: string,
  input: Input,
  handler: (args: z.output<Input>) => unknown,
) {
  const recorded = tool(name, handler)
  return {
    definition: { name, description, input_schema: z.toJSONSchema(input) as Anthropic.Tool.InputSchema },
    run: (args: unknown) => recorded(input.parse(args)),
  }
}

const TOOLS = [
  define('lookup_order', 'Gives the items of an order.', z.object({ order_id: z.string() }), ({ order_id }) => {
    const order = ORDERS.get(order_id)
    if (!order) throw new Error(`There is no order ${order_id}.`)
    return order
  }),
  // The coercion is what hides a wrong type from the handler: "42" and 42 both arrive as 42.
  define(
    'issue_refund',
    'Refunds part of an order.',
    z.object({ order_id: z.string(), amount_cents: z.coerce.number().int() }),
    (refund) => ({
      refunded: true,
      ...refund,
    }),
  ),
]

async function runTool({ id, name, input }: Anthropic.ToolUseBlock): Promise<Anthropic.ToolResultBlockParam> {
  try {
    const found = TOOLS.find(({ definition }) => definition.name === name)
    if (!found) throw new Error(`There is no tool ${name}.`)
    return { type: 'tool_result', tool_use_id: id, content: JSON.stringify(await found.run(input)) }
  } catch (error) {
    return { type: 'tool_result', tool_use_id: id, content: String(error), is_error: true }
  }
}

/** Answers one customer message. */
export async function supportAgent(message: string, { signal }: { signal?: AbortSignal } = {}): Promise<string> {
  const client = new Anthropic()
  const messages: Anthropic.MessageParam[] = [{ role: 'user', content: message }]
  for (let turn = 0; turn < 10; turn++) {
    const request = {
      model: 'claude-sonnet-4-6',
      max_tokens: 1024,
      system: prompt('./support.md'),
      tools: TOOLS.map(({ definition }) => definition),
      messages,
    }
    const { content } = await client.messages.stream(request, { signal }).finalMessage()
    const calls = content.filter((block) => block.type === 'tool_use')
    if (calls.length === 0) return content.map((block) => (block.type === 'text' ? block.text : '')).join('')
    messages.push({ role: 'assistant', content }, { role: 'user', content: await Promise.all(calls.map(runTool)) })
  }
  throw new Error('The agent did not finish in 10 turns.')
}
