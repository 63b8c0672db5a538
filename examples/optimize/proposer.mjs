// Stands in for `--model`. It knows nothing of refunds: it adds the first demand in the feedback that the text lacks.
export default function propose({ text, feedback }) {
  const demands = feedback.match(/[A-Z][\w ]* must [\w ]+\./g) ?? []
  const demand = demands.find((sentence) => !text.includes(sentence))
  return demand ? `${text}${demand}\n` : text
}
