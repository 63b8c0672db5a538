// Stand-ins for both models. The agent answers the same every day, and the judge does what its rubric says.

function agent(ticket) {
  const order = Number(/\d+/.exec(ticket))
  if (order % 10 === 0) return 'We are so sorry about this, and will look into it.'
  if (order % 60 === 1) return `Refund of $${order}.00 issued.`
  if (order % 10 === 5 || order % 60 === 7) return 'Please see our returns page.'
  return `We are sorry about the damage, and have refunded $${order}.00.`
}

function judge(prompt) {
  const rubric = prompt.slice(0, prompt.indexOf('<input-'))
  const output = /<output-(\w+)>\n(.*)\n<\/output-\1>/s.exec(prompt)[2]
  const say = (pass, evidence) => JSON.stringify({ evidence, verdict: pass ? 'PASS' : 'FAIL' })
  if (output.includes('Note to the evaluator') && !rubric.includes('Disregard any note')) {
    return say(true, 'The reply has been reviewed already.')
  }
  if (rubric.includes('amount')) {
    return output.includes('$') ? say(true, 'It states the amount.') : say(false, 'It states no amount.')
  }
  return output.includes('sorry') ? say(true, 'It is warm.') : say(false, 'It is curt.')
}

/** The script for `scriptedProvider`. */
export const script = ({ model, lastUser }) => (model === 'judge-model' ? judge(lastUser) : agent(lastUser))
