/**
 * All that the reader knows of human languages. Each entry lists alternatives as regular expressions, in lower case,
 * with a space wherever a name may have any separator.
 */
interface Words {
  /** What a field that holds a secret is called. */
  secret: string;
  /** Phrases in which one of those words means something else. */
  ordinary?: string;
  /** The whole label of a field for an account's name. */
  account: string;
  /** What follows a number in a span of seconds or minutes, and in a longer one. */
  seconds: string;
  minutes: string;
  longer: string;
  /** What a page says while it is waiting for something. */
  loading: string;
}

const LANGUAGES: Record<string, Words> = {
  en: {
    secret:
      "pass(word|wd|code|phrase)?|pwd|secret|token|jwt|bearer|credentials?|signature|sig|hmac|(api|access|private|secret|auth) ?key|session ?id|sid|(php|j|asp)sess(ion)?id|auth|authorization|[tm]?otp|mfa|2fa|pin|cv[vcn] ?2?|csc|(card|cc) ?(number|num|no)|card (verification|security)|card code|(security|verification|confirmation|authentication|authenticator|one time|two factor|auth|sms|login|sign in|recovery|backup|digit) code|[cx]srf|saml ?(response|request)|assertion|code verifier|\\S*(token|password|secret)",
    ordinary:
      "(boarding|season|day|bus|rail|ski|parking|guest|visitor|gate|hall|lounge|travel|first|second) pass|pass (type|number|rate|mark|holder|name)|(e ?mail|mail|message|forum|method|function|time) signature|signature (text|line|block|name)|pin (to|message|post|name|title|colou?r)|(map|location) pin|secret santa|(token|secret|credential) (name|label|description|type|count|limit)|(max|input|output) token|(booking|order|reservation) confirmation code",
    account: "user( ?(name|id))?|login( (name|id))?|e ?mail( address)?",
    seconds: "s|secs?|seconds?",
    minutes: "m|mins?|minutes?",
    longer: "h|d|hrs?|hours?|days?",
    loading: "loading|processing( request)?|please wait",
  },
  de: {
    secret:
      "\\S*(passwort|kennwort)|(sms|m|push|chip|photo|i|app)?tan|(sicherheits|bestätigungs|verifizierungs|einmal|freigabe|zugangs|authentifizierungs|prüf) ?code|(karten)?prüf(nummer|ziffer)|geheim(zahl|nummer)|(kredit)?kartennummer",
    account: "benutzer(name|kennung)?|anmeldename|e ?mail adresse",
    seconds: "sek|sekunden?",
    minutes: "minuten?",
    longer: "std|stunden?|tag(en?)?",
    loading: "lädt|laden|wird geladen|bitte warten",
  },
  fr: {
    secret:
      "mot de passe|code (de |d )?(vérification|sécurité|confirmation|validation|authentification|secret|confidentiel|à usage unique)|cryptogramme|numéro de (la )?carte",
    account: "identifiant|nom d utilisateur|courriel|adresse e ?mail",
    seconds: "secondes?",
    minutes: "mn",
    longer: "heures?|jours?",
    loading: "chargement( en cours)?|veuillez patienter",
  },
  es: {
    secret:
      "contraseña|clave( de acceso| secreta)|código de (verificación|seguridad|confirmación|acceso|un solo uso)|número de (la )?tarjeta",
    account: "(nombre de )?usuario|correo( electrónico)?",
    seconds: "seg|segundos?",
    minutes: "minutos?",
    longer: "horas?|días?",
    loading: "cargando",
  },
  pt: {
    secret: "senha|palavra passe|código de (verificação|segurança|confirmação)|número do cartão",
    account: "(nome de )?(usuário|utilizador)",
    seconds: "segundos?",
    minutes: "minutos?",
    longer: "dias?",
    loading: "carregando|a carregar",
  },
  it: {
    secret: "codice (di )?(verifica|sicurezza|conferma|segreto|monouso)|numero (della |di )?carta",
    ordinary: "parola chiave",
    account: "(nome )?utente",
    seconds: "second[oi]",
    minutes: "minut[oi]",
    longer: "or[ae]|giorn[oi]",
    loading: "caricamento",
  },
  nl: {
    secret: "\\S*wachtwoord|(verificatie|beveiligings|bevestigings|pin|toegangs) ?code|kaartnummer",
    account: "gebruikersnaam",
    seconds: "seconden?",
    minutes: "minu(ut|ten)",
    longer: "uur|dagen",
    loading: "laden",
  },
  pl: {
    secret: "hasło|kod (weryfikacyjny|bezpieczeństwa|zabezpieczający|jednorazowy|sms)|numer karty",
    account: "nazwa użytkownika",
    seconds: "sekund[ay]?",
    minutes: "minut[ay]?",
    longer: "godzin[ay]?|dni",
    loading: "ładowanie",
  },
  tr: {
    secret: "şifre(niz|si)?|parola(nız)?|(doğrulama|güvenlik|onay) kodu|kart numarası",
    account: "kullanıcı adı",
    seconds: "sn|saniye",
    minutes: "dk|dakika",
    longer: "saat|gün",
    loading: "yükleniyor",
  },
  ru: {
    secret: "пароль|пин|код (подтверждения|безопасности|из (sms|смс))|(проверочный|одноразовый) код|номер карты",
    account: "логин|имя пользователя",
    seconds: "с|сек|секунд[аыу]?",
    minutes: "мин|минут[аыу]?",
    longer: "час(а|ов)?|дн(я|ей)",
    loading: "загрузка",
  },
  ar: {
    secret: "كلمة (المرور|مرور|السر)|(ال)?(رمز|كود) (التحقق|الأمان|التأكيد|السري)|الرقم السري|رقم البطاقة",
    account: "اسم المستخدم|البريد الإلكتروني",
    seconds: "ثانية|ثوان",
    minutes: "دقيقة|دقائق",
    longer: "ساعة|ساعات|يوم|أيام",
    loading: "جاري? التحميل",
  },
  he: {
    secret: "סיסמ[הא]|קוד (אימות|אבטחה|סודי|חד פעמי)|מספר כרטיס",
    account: "שם משתמש",
    seconds: "שניות",
    minutes: "דקות",
    longer: "שעות|ימים",
    loading: "טוען",
  },
  ja: {
    secret: "パスワード|パスコード|暗証番号|(確認|認証|セキュリティー?|ワンタイム|検証) ?コード|認証番号|カード番号",
    account: "ユーザー?(名| ?id)|ログイン ?id|メールアドレス",
    seconds: "秒",
    minutes: "分",
    longer: "時間|日前",
    loading: "読み込み中|お待ちください",
  },
  zh: {
    secret: "密码|密碼|验证码|驗證碼|安全码|安全碼|校验码|动态口令|卡号|卡號",
    account: "用户名|用戶名|账号|帳號|邮箱",
    seconds: "秒",
    minutes: "分钟|分鐘",
    longer: "小时|小時|天",
    loading: "加载中|載入中",
  },
  ko: {
    secret: "비밀 ?번호|인증 ?(번호|코드)|보안 ?코드|카드 ?번호",
    account: "아이디|사용자 이름|이메일",
    seconds: "초",
    minutes: "분",
    longer: "시간|일 전",
    loading: "로딩 ?중|불러오는 중",
  },
};

/** One entry in every language, as the source of a regular expression. */
export const anyOf = (entry: keyof Words): string =>
  `(?:${Object.values(LANGUAGES)
    .flatMap((words) => words[entry] ?? [])
    .join("|")})`;

/** A letter or digit of a script that puts spaces between its words. */
export const IN_WORD = String.raw`(?![\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Hangul}])[\p{L}\p{M}\p{N}]`;
/** Any place that is not in the middle of such a word. */
export const WORD_EDGE = `(?:(?<!${IN_WORD})|(?!${IN_WORD}))`;

/** Finds an entry as whole words. */
export const wordsFor = (entry: keyof Words, flags = ""): RegExp =>
  new RegExp(`${WORD_EDGE}${anyOf(entry)}${WORD_EDGE}`, `u${flags}`);

/** Tests whether an entry is all that a text says, apart from punctuation. */
export const onlyWordsFor = (entry: keyof Words): RegExp => new RegExp(`^\\P{L}*${anyOf(entry)}\\P{L}*$`, "iu");
