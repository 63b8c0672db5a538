// Requests in the shapes that the real programs send, with their own prose left out.
import { blankLlmCall } from '../../src/record/blank.js'

const USUAL = { rules: 'Be brief.', appended: 'Be exact.', task: 'Copy it', output: 'hello', folder: '' }
/** Two runs of one case. */
export const ONE = { ...USUAL, dir: '/tmp/runrecord-aaaaaa/workspace', home: '/home/ada', day: '2026-01-01', id: '1' }
export const OTHER = { ...USUAL, dir: '/var/t/runrecord-bbbbbb/workspace', home: '/root', day: '2027-02-02', id: '2' }

const texts = (type, ...all) => all.map((text) => ({ type, text }))

export function claudeCall({ dir, folder, home, day, id, rules, appended, task, output }) {
  const memory = `${home}/.claude/projects/${dir.replace(/\W/g, '-')}/memory/`
  const environment = `# Environment\n - Primary working directory: ${dir}${folder}\n - OS Version: ${id}\n\nToday's date is ${day}.`
  const reminder = `<system-reminder>\nContents of ${dir}/CLAUDE.md (project instructions):\n\n${rules}\n</system-reminder>`
  return blankLlmCall({
    system: texts(
      'text',
      `x-anthropic-billing-header: cc_version=2.1.0.${task.length}`,
      `A file-based memory at \`${memory}\`.\n${appended}`,
    ),
    tools: [{ name: 'Read' }],
    settings: { metadata: { user_id: id } },
    request_messages: [
      { role: 'user', content: texts('text', reminder, task) },
      { role: 'system', content: environment },
      { role: 'assistant', content: [{ type: 'tool_use', id, name: 'Read', input: { file_path: `${dir}/a.txt` } }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: output }] },
    ],
  })
}

export function codexBody({ dir, folder, home, day, id, rules, appended, task, output }) {
  const message = (role, ...all) => ({ type: 'message', role, content: texts('input_text', ...all) })
  const environment = `<environment_context>\n  <cwd>${dir}${folder}</cwd>\n  <current_date>${day}</current_date>\n</environment_context>`
  const input = [
    { type: 'additional_tools', role: 'developer', tools: [{ type: 'function', name: 'exec_command' }] },
    message('developer', appended),
    message('developer', `- \`r0\` = \`${home}/.codex/skills/.system\``),
    message('user', `# AGENTS.md instructions for ${dir}\n\n${rules}`, environment),
    message('user', task),
    {
      type: 'function_call',
      call_id: id,
      name: 'exec_command',
      arguments: JSON.stringify({ cmd: `cat ${dir}/a.txt` }),
    },
    {
      type: 'function_call_output',
      call_id: id,
      output: `Chunk ID: ${id}\nWall time: 0.${id} seconds\nOutput:\n${output}`,
    },
  ].map((item, at) => ({ ...item, id: id + at, internal_chat_message_metadata_passthrough: { turn_id: id } }))
  return { model: 'gpt-5', input, prompt_cache_key: id, client_metadata: { 'x-codex-window-id': id } }
}
