// Set the real controls for each patient in turn, and return what the page makes of them.
(patients) =>
  JSON.parse(patients).map((patient) => {
    for (const field of fields) {
      const { name, kind, levels, members, searched, offers_none } = field.question;
      const tick = (selector) => (field.box.querySelector(selector).checked = true);
      const ticked = members.map((member) => member.name).filter((member) => patient[member]);
      const cell = members.length ? ticked.join("; ") || null : patient[name];
      const isNone = offers_none && (cell === "none" || (members.length && cell === null));
      field.clear();
      if (isNone) tick(".none");
      else if (cell === null) field.skip();
      else if (!levels.length) field.text.value = cell;
      else {
        for (const value of kind === "several" ? cell.split("; ") : [cell]) {
          const at = levels.findIndex((level) => level.value === value);
          if (searched && at >= 0) {
            field.text.value = value;
            field.showMatches();
          }
          tick(at < 0 ? ".other" : `.level[value="${at}"]`);
        }
      }
    }
    const { kind, risk, points, contributors = [] } = judge(fields.map(answerIn), model);
    const shares = contributors.map(({ question, share }) => [question.name, share]);
    return JSON.stringify({ kind, risk, points, shares });
  });
