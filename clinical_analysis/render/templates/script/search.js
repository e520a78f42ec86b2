// Finding a question by its words or its id.

// So that "naive" finds "naïve".
function folded(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

// British spellings and American ones: tumour, anaemia, oedema and diarrhoea, randomised, centre, sulphate.
const SPELLINGS = [[/(?<=[a-z]{2})our/g, "or"], [/[ao]e(?=[a-z]{2}|a)/g, "e"], [/(?<=[iy])s(?=[aei])/g, "z"], [/(?<=[bt])re(?=s?\b)/g, "er"], [/sulph/g, "sulf"]];
const respelled = (text) => SPELLINGS.reduce((changed, [from, to]) => changed.replace(from, to), text);

// Each ending, with what may stand for it in the singular or the plural.
const ENDINGS = { ies: "(y|ies?)", es: "(es?|is|\\b)", s: "s?", y: "(y|ies)" };

// Hyphens and spaces do not count, so "CA19-9" finds "CA 19-9", and "followup" finds "follow-up".
function patternOf(term) {
  const words = (term.match(/\p{L}+|\p{N}+/gu) ?? []).map((word) => {
    const [, stem, ending] = word.match(/^(.{3,}?)(ies|es|s|y)$/u) ?? [word, word];
    const hyphen = /\d/.test(word) ? "" : "[-‐‑'’]?";
    return [...stem, ENDINGS[ending] ?? ""].join(hyphen);
  });
  return new RegExp(words.join("[^\\p{L}\\p{N}]*"), "u");
}

// "Q13", "#13" and "13" are one id.
function bareId(id) {
  return folded(id).replace(/^[q#](?=\d)/, "");
}

// A test for a question's id and text, which must have every word and every quoted phrase.
function searchFor(query) {
  const terms = folded(query).match(/["“”][^"“”]*["“”]?|[^\s"“”]+/g) ?? [];
  const tests = terms.map((term) => [bareId(term), patternOf(term), patternOf(respelled(term))]);
  return (id, text) => {
    const whole = folded(`${id} ${text}`);
    return tests.every(([wanted, asTyped, other]) => wanted === bareId(id) || asTyped.test(whole) || other.test(respelled(whole)));
  };
}
