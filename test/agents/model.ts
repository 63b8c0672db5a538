// A model that copies a file, and names it by the absolute path that the agent told it.

const call = (name, args) => ({ toolCalls: [{ name, arguments: args }] })

/** Codex offers its newer models one tool that takes JavaScript, which a structured reply cannot call. */
function script(input) {
  const item = { type: 'custom_tool_call', id: 'ctc_1', call_id: 'call_js', name: 'exec', status: 'completed', input }
  const usage = { input_tokens: 10, output_tokens: 10, total_tokens: 20 }
  const events = [
    { type: 'response.output_item.done', output_index: 0, item },
    {
      type: 'response.completed',
      response: { id: 'resp_js', model: 'gpt-5', status: 'completed', output: [item], usage },
    },
  ]
  return { raw: events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('') }
}

export function model({ protocol, body, turn }) {
  const [dir] = /\/[\w/.-]*runrecord-\w{6}\/workspace/.exec(JSON.stringify(body)) ?? []
  const done = `I wrote ${dir}/b.txt.`
  if (protocol === 'openai-responses') {
    const copy = JSON.stringify({ cmd: `cp ${dir}/a.txt ${dir}/b.txt; pwd` })
    return (
      [call('exec_command', { cmd: `cat ${dir}/a.txt` }), script(`text(await tools.exec_command(${copy}))`)][turn] ??
      done
    )
  }
  if (JSON.stringify(body.messages[0]).includes('Delegate: '))
    return [call('Agent', { description: 'Copy', prompt: `Copy ${dir}/a.txt`, run_in_background: false })][turn] ?? done
  const steps = [
    { reasoning: `It is in ${dir}.`, ...call('Read', { file_path: `${dir}/a.txt` }) },
    call('Write', { file_path: `${dir}/b.txt`, content: 'hello\n' }),
    call('Bash', { command: 'pwd' }),
  ]
  return steps[turn] ?? done
}
