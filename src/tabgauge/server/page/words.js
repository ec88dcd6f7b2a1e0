// Every sentence of the page, as [English, Korean].

const WORDS = {
  title: ["What if:", "조건을 바꿔 보기:"],
  otherLanguage: ["한국어", "English"],
  facts: ["{table} · {rows} rows · on held-out rows: {error}",
    "{table} · {rows}행 · 학습에 쓰지 않은 행에서 {error}"],
  frame: ["the table", "메모리의 표"],
  factor: ["typically off by a factor of {factor}", "보통 {factor}배 정도의 오차"],
  weak: ["This model does not beat the plain mean on held-out rows, so do not act on it.",
    "이 모델은 학습에 쓰지 않은 행에서 단순 평균보다 낫지 않으므로 판단의 근거로 삼지 마세요."],
  tokenAsk: ["Enter this server's token.", "이 서버의 토큰을 입력하세요."],
  tokenWrong: ["That is not this server's token.", "토큰이 맞지 않습니다."],
  open: ["Open", "열기"],
  offline: ["The server does not answer. Is tabgauge serve still running?",
    "서버가 응답하지 않습니다. tabgauge serve가 실행 중인지 확인하세요."],
  startFrom: ["Start from", "시작점"],
  findStart: ["Find by name", "이름으로 찾기"],
  startOption: ["{name} · measured {actual}", "{name} · 실측 {actual}"],
  reset: ["Undo all changes", "모두 되돌리기"],
  undo: ["Back to {value}", "처음 값({value})으로"],
  inputs: ["Inputs", "입력"],
  inputsHint: ["Most important first. The line over a slider shows how the prediction follows that input alone; all lines share one scale.",
    "중요한 순서입니다. 슬라이더 위의 선은 그 입력만 움직일 때의 예측값이며, 모든 선의 눈금은 같습니다."],
  findInput: ["Find an input", "입력 찾기"],
  more: ["Show more ({count} left)", "더 보기({count}개 남음)"],
  gap: ["empty", "빈 값"],
  recipe: ["Recipe", "처방"],
  total: ["Total", "합계"],
  fillerHint: ["{filler} takes up each change, so the total holds. The line over a slider shows how the prediction follows that amount.",
    "바뀐 양만큼 {filler} 함량이 조정되어 합계가 유지됩니다. 슬라이더 위의 선은 그 함량에 따른 예측값입니다."],
  rescaleHint: ["The other ingredients keep their ratios, so the total holds. The line over a slider shows how the prediction follows that amount.",
    "나머지 원료가 서로의 비율을 지키며 조정되어 합계가 유지됩니다. 슬라이더 위의 선은 그 함량에 따른 예측값입니다."],
  known: ["known {low} to {high}", "학습 범위 {low}~{high}"],
  usedIn: ["in {count} recipes", "처방 {count}개에 사용"],
  add: ["Add", "추가"],
  addHint: ["Add an ingredient", "추가할 원료"],
  remove: ["Remove {name}", "{name} 빼기"],
  noSuchCode: ["No known recipe has the ingredient {name}.", "{name} 원료를 쓴 처방이 없습니다."],
  goal: ["Goal", "목표"],
  aimValue: ["Reach a value", "목표값 맞추기"],
  aimRange: ["Stay in a range", "범위 안에 들기"],
  aimMax: ["As high as possible", "최대로"],
  aimMin: ["As low as possible", "최소로"],
  goalValue: ["Value", "값"],
  goalHigh: ["Up to", "상한"],
  near: ["Stay close to the recipe above", "위 처방에서 가능한 한 적게 바꾸기"],
  search: ["Find recipes", "처방 찾기"],
  searching: ["Searching. This takes some seconds.", "찾는 중입니다. 몇 초 걸립니다."],
  meets: ["meets the goal", "목표 충족"],
  misses: ["misses the goal", "목표 미달"],
  load: ["Try it", "불러오기"],
  prediction: ["Prediction", "예측값"],
  change: ["{change} from the start", "시작점 대비 {change}"],
  interval: ["{coverage}% interval", "{coverage}% 구간"],
  span: ["{low} to {high}", "{low} ~ {high}"],
  unbounded: ["not finite: too few rows", "행이 부족하여 유한하지 않음"],
  legend: ["Grey: training rows. Start: ○ predicted, ▲ measured.",
    "회색: 학습 행의 분포. 시작점: ○ 예측값, ▲ 실측값."],
  logScale: ["Log scale.", "로그 눈금."],
  absent: ["none", "없음"],
  grade: ["Grade", "등급"],
  chance: ["Grade {grade}: {percent}%", "{grade}등급: {percent}%"],
  contributions: ["What makes this prediction", "이 예측값이 나온 이유"],
  contributionsHint: ["Each bar is how far an input moves the prediction from the base. A tick marks where it was at the start.",
    "막대는 각 입력이 예측값을 기준값에서 얼마나 움직였는지 나타냅니다. 세로선은 시작점에서의 크기입니다."],
  base: ["Base (the mean prediction)", "기준값(평균 예측값)"],
  others: ["{count} other inputs", "그 밖의 입력 {count}개"],
  notCause: ["This shows what the model depends on, not what causes the target. Confirm a change by a trial.",
    "모델이 무엇에 의존하는지를 보여 줄 뿐 인과관계는 아닙니다. 변경 효과는 실험으로 확인하세요."],
};

export const language = () => document.documentElement.lang;
export const isKorean = () => language() === "ko";

export function say(key, values = {}) {
  return WORDS[key][Number(isKorean())].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

export const rowName = (name) => (isKorean() ? name.replace(/^row (\d+)$/, "$1행") : name);

export function setLanguage(code) {
  document.documentElement.lang = code;
  for (const node of document.querySelectorAll("[data-word]")) node.textContent = say(node.dataset.word);
  for (const node of document.querySelectorAll("[data-hint]")) {
    node.placeholder = node.ariaLabel = say(node.dataset.hint);
  }
  document.getElementById("language").textContent = say("otherLanguage");
}
