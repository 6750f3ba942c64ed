// Every word that signing in knows. An entry fits the start of a word, or a whole word if it ends in a full stop.
// It fits anywhere if it begins with a star, or is in a script that has no spaces.

const WORDS = {
  /** A form of the right shape asks the owner where neither its markup nor one of these says what it is for. */
  signIn: `*login, *logon, *signin., *signon., log in., log on., sign in., sign on., log me in, sign me in,
    authenticate, einlogg, connexion, connecter, connectez, identifier., identifiez, identification., iniciar ses,
    inicia ses, inicio de ses, entrar., entra., acceder, acceso., ingres, acessar, acesso., accedi, accesso.,
    inlogg, logga in, logg inn, log ind, logg på, log på, kirjaudu, kirjautu, innskrá, skrá inn, logi sisse, sisene,
    prisijung, pieslēg, ienākt, zaloguj, logowanie, přihlás, přihláš, prihlás, belép, bejelentkez, autentific,
    conectare, conecteaz, intră în cont, giriş, oturum aç, daxil ol, kirish, hyr., identifikohu, masuk, đăng nhập,
    mag log in, ingia, saioa hasi, hasi saioa, mewngofnod, teken in, войти, вход, авториз, увійти, вхід, увайс,
    влез, влизане, кіру, нэвтрэх, σύνδεσ, είσοδος, συνδεθ, შესვლა, մուտք, התחבר, כניסה, היכנס, *دخول, ورود, وارد شو,
    لاگ ان, लॉग इन, लॉगिन, साइन इन, লগ ইন, লগইন, உள்நுழை, เข้าสู่ระบบ, ล็อกอิน, ลงชื่อเข้าใช้, 登录, 登 录, 登陆, 登入, 登錄,
    ログイン, ログオン, サインイン, 로그인, conectarse, identificarse, inicia la sessió, sartu., logáil isteach, aloggen, ynlogge,
    ensaluti, ieiet, autorizēties, pieteikties, hyni., hyrje, вписване, кирүү, ادخل, प्रवेश, लगइन, প্রবেশ, ਲਾਗ ਇਨ,
    ലോഗിൻ, நுழை, ప్రవేశించ`,
  /** These mean both to sign in and to enrol. */
  signInOrUp: "anmeld, aanmeld, meld aan, prijav, пријав, најав",
  signUp: `*signup, sign up, sign me up, *regist, create, join, enrol, subscri, get started, start free, start my,
    start your, free trial, for free, kostenlos, gratis, gratuit, try it, try for, new account, new customer,
    new user, new member, open account, open an account, apply, erstell, eröffn, neukunde, inscri, créer, créez,
    crear, crea., criar, cadastr, suscri, iscri, aanmaken, inschrijv, skapa, opret, bli medlem, rekister, luo.,
    rejestr, zarejestr, załóż, utwórz, vytvoř, vytvor, regiszt, létrehoz, creeaz, kayıt, kaydol, üye ol, oluştur,
    daftar, buat akun, đăng ký, đăng kí, tạo., jisajili, *регистр, созда, *реєстр, створ, εγγραφ, δημιουργ, הרשמ,
    הירשם, הצטר, إنشاء, اشترك, حساب جديد, ثبت نام, عضویت, पंजीकरण, साइन अप, สมัคร, ลงทะเบียน, 注册, 注 册, 註冊, 创建, 建立,
    加入, 登録, 新規, 作成, 入会, 가입, 만들기, 등록, new login, request access, solicit, richiedi, rexístr, cofrestru, creu.,
    kreiraj, stvori, ustvari, krijo, regjistr, sukurti, izveidot, reģistr, loo., sortu, qeydiyyat, yarad, yarat,
    opprett, búa til, buat., cipta, създа, рэгістр, ствар, тіркел, գրանց, ստեղծ, რეგისტრ, შექმნ, أنشئ, ایجاد, יציר,
    צור., बनाए, नोंदणी, নিবন্ধন, สร้าง`,
  /** Said of those who have an account, in words that are close to those for making one. */
  returning: "registered, registrierte, registrados, registrati., enregistrés, déjà inscrit, зарегистрированн",
  /** What cannot be undone. */
  grave: `delet, deactivat, terminat, permanent, erase, close account, close my, close your, cancel account,
    cancel my, cancel your, transfer, payment, pay now, purchase, withdraw, *lösch, konto schließen, *kündig,
    deaktiv, überweis, supprim, suppression, désactiv, fermer mon, fermer le compte, clôtur, résili, virement,
    paiement, elimin, borrar, cerrar cuenta, cerrar mi, desactiv, exclu, apagar, encerrar, cancella, chiudi account,
    verwijder, opzegg, radera, ta bort, avsluta, slet, poista, sulje tili, kustuta, ištrin, dzēst, usuń, usunię,
    zamknij konto, smaz, odstra, zrušit účet, vymaz, töröl, törlés, șterge, izbriš, obriš, sil., hesabı kapat,
    hapus, tutup akun, xóa, xoá, futa., удал, закрыть, деактив, видал, изтри, обриш, διαγραφ, מחק, מחיק, *حذف,
    إغلاق الحساب, हटा, 删除, 刪除, 注销账, 註銷, 支付, 退会, 削除, 解約, 탈퇴, 삭제, 해지, remov, entfern, effac, suprim, rimuov, dezactiv,
    fjern, eemalda, pašalin, likvid, eltávolít, zmaz, zruš, ukloni, fshi, ezabatu, dileu, scrios, skrap, eyða,
    läschen, forigi, padam, kaldır, o chirish, avslutt, luk konto, lukk konto, fechar conta, fechar minha,
    cancelar cuenta, cancelar conta, cancelar mi, darme de baja, dar de baja, chiudi il, account sluiten, închide cont,
    выдал, избриш, уклони, закрити, жою, өшір, өчүр, устга, αφαίρεσ, σβήσ, κλείσιμο λογ, ջնջ, հեռացն, წაშლ, להסיר,
    סגירת, मिटा, मेटा, মুছ, অপসারণ, ਹਟਾ, நீக்க, తొలగి, ลบ, ปิดบัญชี, 移除, 注销帐, 停用, 抹消, 消去, 閉鎖, 제거`,
  changes: `chang, reset, updat, save, set., disabl, enabl, edit., buy, pay., order., änder, speicher, zurücksetz,
    aktualis, modifi, enregistr, réinitialis, mettre à jour, cambi, guardar, actualiz, restablec, alterar, salva,
    atualiz, redefin, aggiorna, wijzig, opslaan, spara, ändra, gem., lagre, endre, tallenna, vaihda, zapisz, zmie,
    ulož, změn, mentés, módosít, schimb, kaydet, değiştir, güncelle, simpan, ubah, lưu, đổi, сохран, измен, смен,
    зберег, змін, αποθήκευσ, αλλαγ, שמור, שינוי, حفظ, تغيير, تغییر, ذخیره, บันทึก, เปลี่ยน, 保存, 修改, 更改, 重置, 儲存, 变更,
    變更, 変更, 更新, 저장, 변경, add., sichern, hinzufüg, ajouter, añadir, adicionar, grabar, gravar, gardar, canvia, desa.,
    aldatu, gorde, stoor, verander, skift, vista., breyta, salve, muuda, saglab, išsaugo, keisti, zmian, promij,
    promen, promjen, spremi, spremeni, shrani, sačuvaj, megváltoz, ruaj, ndrysho, saxla, saqla, dəyiş, ganti,
    hifadhi, badilisha, запис., запази, промен, сачувај, зачувај, захав, сақта, хадгал, պահպան, փոխ, შენახ, שמיר,
    احفظ, محفوظ, सहेज, बदल, সংরক্ষণ, சேமி`,
  /** Said of a password. */
  fresh: `new., *newpass, *newpw, creat, choos, pick., desired, set., confirm, repeat, retype, re enter, again,
    at least, minimum, neu, wähl, wiederhol, bestätig, nouveau, choisi, créer, créez, nuev, elige, crea., nova.,
    novo., crie., nuova., scegli, nieuw, kies., nytt., ny., uusi, nowe, nové, új., nouă, yeni, baru, mới, нов,
    придума, νέο, חדש, *جديد, *جدید, ใหม่, 新, 设置, 設定, 确认, 確認, 새., 확인`,
  goesOn: `next, continu, submit, go., ok., enter., proceed, verif, confirm, send., unlock, weiter, absenden,
    senden., bestätig, suivant, valid, envoyer, siguiente, enviar, avanti, invia, conferma, próximo, avançar,
    seguinte, volgende, verder, doorgaan, nästa, fortsätt, neste, næste, fortsæt, seuraava, jatka, dalej, další,
    pokrač, tovább, ileri, devam, lanjut, tiếp, далее, продолж, подтверд, далі, επόμενο, המשך, التالي, ادامه, ถัดไป,
    下一步, 继续, 繼續, 提交, 确定, 验证, 次へ, 続行, 送信, 다음, 계속, 확인`,
  /** What a sign-in form offers beside its own button. */
  aside: `show, hide, reveal, toggle, *visib, eye., clear, cancel., close., dismiss, back., resend, help, remind,
    remember, keep me, stay., trouble, can t., cannot, search, language, guest, privacy, terms, learn more, what s.,
    another, different, instead, passkey, security key, webauthn, sso., single sign, saml, oauth, openid, qr.,
    link., *magic, email me, text me, send me, a code, with code, one time, without, passwordless, *anmeldelink,
    login link, anzeigen, abbrechen, zurück., ohne., lien., afficher, annuler, retour, sans., enlace, mostrar,
    cancelar, sin contra, annulla, länk, lenke, linkki, odkaz, bağlantı, tautan, ссылк, показать, отмена, назад,
    посилан, رابط, リンク, 表示, キャンセル, 链接, 連結, 验证码, 扫码, 短信, 取消, 링크, 취소`,
  provider:
    "*facebook, *google, apple., twitter, github, gitlab, microsoft, linkedin, amazon., paypal, yahoo, wechat, weibo, vk.",
  forgot: `*forgot, lost., recover, vergessen, oubli, perdu, olvid, recuper, esquec, dimentic, vergeten, glöm, glem,
    unoh, zapomn, pamiętam, zapomen, zabud, elfelejt, uitat, unuttu, lupa, quên, забы, забу, восстанов, ξεχ, שכח,
    نسيت, فراموش, ลืม, 忘记, 忘記, 找回, 忘れ, 찾기, 잊`,
  remember: "*remember, keep me, stay., persist, autologin, auto login",
  signOut: `*logout, *signout, *logoff, log out, sign out, log off, abmeld, ausloggen, déconne, cerrar ses, salir.,
    sair., esci., uitlogg, afmeld, logga ut, logg ut, log ud, kirjaudu ulos, wyloguj, odhlás, kilép, kijelentkez,
    deconect, odjav, çıkış, keluar, đăng xuất, выйти, выход, вийти, вихід, изход, αποσύνδεσ, התנתק, *خروج,
    ออกจากระบบ, 退出, 登出, ログアウト, サインアウト, 로그아웃, desconect, desconnex, terminar ses, encerrar ses, tanca sessió,
    tancar sessió, log af, meld af, logi välja, atsijung, iziet, atslēg, útskrá, dilni, oturumu kapat, thoát,
    выйсці, отписване, одјав, шығу, יציאה, लॉग आउट, লগ আউট`,
  /** Where no other evidence shows a session, a lesser sign of one counts only on a page that says one of these. */
  greeting: `welcome, hello., hi., signed in, logged in, dashboard, inbox, willkommen, hallo., angemeldet, eingeloggt,
    posteingang, bienvenu, bonjour, connecté., tableau de bord, bienvenid, hola., bem vind, olá., benvenut, ciao.,
    welkom, välkommen, velkommen, tervetuloa, witaj, witamy, vítej, üdvöz, bun venit, hoş geldin, selamat datang,
    chào mừng, добро пожаловать, здравствуйте, ласкаво просимо, καλώς, ברוך הבא, ברוכים הבאים, مرحبا, خوش آمد,
    स्वागत, ยินดีต้อนรับ, 欢迎, 歡迎, 登录成功, ようこそ, ログインしました, マイページ, 환영`,
  newsletter: `*newsletter, *subscri, mailing, mailchimp, list manage, *abonn, nieuwsbrief, nyhetsbrev, nyhedsbrev,
    uutiskirje, boletín, infolettre, hírlevél, bülten, рассылк, подпис, 订阅, 訂閱, メルマガ, 구독`,
  name: `*user, *mail, *login, *account, *identif, member, id., uid, *benutzer, *kennung, utilisateur, courriel,
    usuario, correo, utente, gebruiker, använd, bruger, bruker, tunnus, użytkown, uživatel, felhasználó, kullanıcı,
    posta, логин, пользоват, почт, користувач, 用户, 帐号, 账号, 帳號, 邮箱, ユーザ, メール, 아이디, 이메일`,
  password: `*password, *passwd, *pwd, pass., passphrase, *passwort, kennwort, mot de passe, contraseña, clave.,
    senha, palavra passe, wachtwoord, lösenord, passord, adgangskode, salasana, hasło, heslo, jelszó, parol, lozink,
    geslo, şifre, sandi, mật khẩu, парол, סיסמ, كلمة المرور, كلمة السر, رمز عبور, पासवर्ड, รหัสผ่าน, 密码, 密碼, パスワード,
    비밀번호`,
  oneTimeCode: `otp, totp, *otpcode, 2fa, 2 fa., mfa, one time, two factor, *twofactor, two step, second factor,
    authenticator, verification code, authentication code, sms code, digit code, login code, einmal,
    *bestätigungscode, code de vérification, usage unique, código de verifica, codice di verifica, одноразов,
    код подтверждения, ワンタイム, 認証コード, 確認コード, 动态, 인증`,
  code: "*code, *kod, token, código, codice, kood, mã., код, κωδικ, קוד, رمز, کد, コード, 验证码, 驗證碼, 코드",
  otherCode: `promo, coupon, discount, gift, voucher, gutschein, referr, invit, zip, postal, post code, postcode,
    country, area code, recovery, backup, scratch, company, customer, client, branch, bank, user code, search`,
  /** A page or address that checks further who one is. */
  checks: `authenticator, 2fa, mfa, otp., totp, verif, vérif, challenge, two factor, two step, zwei faktor,
    checkpoint, security question, secret question, approve, webauthn, check your, 二段階, 2段階, двухфактор, 两步`,
  card: "*cvv, *cvc, csc., cvn., card number, *cardnumber, credit card, debit card, kartennummer, kreditkart, expir",
  search: "*search, q., query, keyword, suche, recherch, busca, cerca, zoek, szukaj, поиск, 搜索, 検索, 검색",
  captcha: "*captcha, anti bot",
  consent: "agree, accept, terms, consent, agb., akzeptier, acept, aceit, соглас, 同意, 동의",
  complaint: `incorrect, invalid, wrong, fail, error, denied, locked, blocked, suspended, disabled, not correct,
    not valid, not signed, not logged, nicht angemeldet, not recogni, not match, try again, too many, unauthori, forbidden, falsch, ungültig, fehl, gesperrt,
    erreur, erroné, échec, échou, refus, réessay, verrouill, bloqu, incorret, inválid, erro., errat, non valid,
    fallit, onjuist, ongeldig, mislukt, fout, felaktig, fel., feil, forkert, fejl, ugyldig, väär, virhe, epäonn,
    nieprawid, błąd, błędn, nesprávn, neplatn, chyb, hibá, hiba, helytelen, sikertelen, greșit, eroare, pogrešn,
    napačn, hatalı, yanlış, geçersiz, başarısız, salah, gagal, sai., không đúng, lỗi, неверн, неправильн, ошибк,
    заблокир, невірн, помилк, грешн, λάθος, σφάλμα, שגוי, שגיאה, *خطأ, غير صحيح, *فشل, اشتباه, نادرست, خطا, गलत,
    ไม่ถูกต้อง, ผิดพลาด, 错误, 錯誤, 失败, 失敗, 不正确, 正しくありません, 間違, 違います, エラー, 오류, 실패, 잘못, 일치하지`,
  passkey: `use your passkey, use a passkey, with your passkey, with a passkey, using your passkey, with passkey,
    your security key, use a security key, with a security key`,
  makesPasskey: "create a passkey, create your passkey, add a passkey, set up a passkey, set up your passkey",
};

export type Meaning = keyof typeof WORDS;

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Hangul}]/u;

/** Lower-case words with one space between them, and no accents on Latin or Greek letters. */
export function plain(text: string): string {
  return text
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .normalize("NFKD")
    .replace(/([\p{sc=Latin}\p{sc=Greek}])\p{M}+/gu, "$1")
    .normalize()
    .replaceAll("ı", "i")
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, " ")
    .trim();
}

function needleOf(entry: string): string {
  const words = plain(entry);
  const anywhere = entry.startsWith("*") || (UNSPACED.test(words) && !entry.endsWith("."));
  return `${anywhere ? "" : " "}${words}${entry.endsWith(".") ? " " : ""}`;
}

const needles: Partial<Record<Meaning, string[]>> = {};

const needlesOf = (meaning: Meaning): string[] => (needles[meaning] ??= WORDS[meaning].split(/,\s+/).map(needleOf));

/** Whether any of the texts has a word of that meaning. `PayPal` is read both as one word and as two. */
export function says(meaning: Meaning, ...texts: Array<string | undefined>): boolean {
  const all = texts.map((text = "") => ` ${plain(text)} | ${plain(text.toLowerCase())} `).join("|");
  return needlesOf(meaning).some((needle) => all.includes(needle));
}

/** Whether the text says that and little else, as "Log in" does and "Login history" does not. */
export function saysOnly(meaning: Meaning, text: string): boolean {
  const words = plain(text);
  return needlesOf(meaning).some(
    (needle) => ` ${words} `.includes(needle) && words.length < needle.trim().length * 1.6,
  );
}
