; make_installer.py defines VERSION, OUTPUT, and WORK, which holds files\ and remove.nsh.

; Debian's NSIS makes 64-bit installers, which also run under a Wine with no 32-bit half.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
    Target amd64-unicode
!else
    Unicode true
!endif
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinMessages.nsh
!include WinVer.nsh
!include x64.nsh

!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Creepage"
!define MENU "$SMPROGRAMS\Creepage"
!define ICON "python\Lib\site-packages\app\icon.ico"
!define PYTHON '"$INSTDIR\python\python.exe" -I'
!define UNINSTALLER "uninstall-creepage.exe"
; With the longest name inside it, a longer folder would pass Windows' limit of 260 characters.
!define LONGEST_FOLDER 110

Name "Creepage"
Caption "Creepage ${VERSION} Setup"
BrandingText "Creepage ${VERSION}"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\Creepage"
InstallDirRegKey HKCU "${KEY}" InstallLocation
AllowSkipFiles off

!define MUI_ICON "${WORK}\files\${ICON}"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_DIRECTORYPAGE_TEXT_TOP "Creepage is installed for you alone, and needs no network. \
    It replaces an earlier version. Campaigns and settings stay as they are."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_RUN
!define MUI_FINISHPAGE_RUN_FUNCTION OpenWindow
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program. Campaigns and settings stay."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Fail message
    MessageBox MB_ICONSTOP "${message}" /SD IDOK
    SetErrorLevel 2
    Abort "${message}"
!macroend

; A test may be running, so the program is never closed for the user.
!macro RefuseWhileRunning folder
    ${If} ${FileExists} "${folder}\python\python3*.dll"
        FindFirst $R0 $R1 "${folder}\python\python3*.dll"
        ${DoUntil} $R1 == ""
            ClearErrors
            FileOpen $R2 "${folder}\python\$R1" a  ; Windows refuses this for a loaded library.
            ${If} ${Errors}
                !insertmacro Fail "Creepage is running. Close it, then try again."
            ${EndIf}
            FileClose $R2
            FindNext $R0 $R1
        ${Loop}
        FindClose $R0
    ${EndIf}
!macroend

!macro ChangePath action
    nsExec::ExecToLog '${PYTHON} -B "$INSTDIR\python\user_path.py" ${action} "$INSTDIR\bin"'
    Pop $0
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

!macro RemoveEarlier folder
    ${If} ${FileExists} "${folder}\${UNINSTALLER}"
        !insertmacro RefuseWhileRunning "${folder}"
        DetailPrint "Removing the earlier version."
        ClearErrors
        ExecWait '"${folder}\${UNINSTALLER}" /S _?=${folder}' $0
        ${If} ${Errors}
        ${OrIf} $0 != 0
            !insertmacro Fail "The version in ${folder} could not be removed. Uninstall it first."
        ${EndIf}
        Delete "${folder}\${UNINSTALLER}"
        RMDir "${folder}"
    ${EndIf}
!macroend

Function .onInit
    ${IfNot} ${RunningX64}
    ${OrIfNot} ${AtLeastBuild} 17763
        !insertmacro Fail "Creepage needs 64-bit Windows 10 (version 1809) or later."
    ${EndIf}
FunctionEnd

Function OpenWindow
    ExecShell "" "${MENU}\Creepage.lnk"
FunctionEnd

Section
    StrLen $0 $INSTDIR
    ${If} $0 > ${LONGEST_FOLDER}
        !insertmacro Fail "Choose a folder whose path has at most ${LONGEST_FOLDER} characters."
    ${EndIf}
    ${If} ${FileExists} "$INSTDIR\python\python.exe"
    ${AndIfNot} ${FileExists} "$INSTDIR\${UNINSTALLER}"
        !insertmacro Fail "$INSTDIR holds another Python. Choose another folder."
    ${EndIf}

    ; Before anything is removed, find out whether the new folder can be written.
    CreateDirectory $INSTDIR
    ClearErrors
    GetTempFileName $0 $INSTDIR
    ${If} ${Errors}
        !insertmacro Fail "You cannot write to $INSTDIR. Choose a folder of your own."
    ${EndIf}
    Delete $0

    ReadRegStr $1 HKCU "${KEY}" InstallLocation
    ${If} $1 != ""
        !insertmacro RemoveEarlier $1
    ${EndIf}
    !insertmacro RemoveEarlier $INSTDIR

    ; The uninstaller comes first, so that it can remove an installation that was cut short.
    SetOutPath $INSTDIR
    WriteUninstaller "$INSTDIR\${UNINSTALLER}"
    WriteRegStr HKCU "${KEY}" DisplayName "Creepage"
    WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${KEY}" DisplayIcon "$INSTDIR\${ICON}"
    WriteRegStr HKCU "${KEY}" InstallLocation $INSTDIR
    WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\${UNINSTALLER}"'
    WriteRegStr HKCU "${KEY}" QuietUninstallString '"$INSTDIR\${UNINSTALLER}" /S'
    WriteRegDWORD HKCU "${KEY}" NoModify 1
    WriteRegDWORD HKCU "${KEY}" NoRepair 1
    SectionGetSize 0 $0
    WriteRegDWORD HKCU "${KEY}" EstimatedSize $0

    SetDetailsPrint textonly
    File /r "${WORK}\files\*"
    SetDetailsPrint both

    ; Or each module would be compiled at its first use, which may be in the middle of a test.
    DetailPrint "Preparing the program. This takes a minute."
    nsExec::ExecToLog '${PYTHON} -m compileall -qq "$INSTDIR\python\Lib"'
    Pop $0
    nsExec::ExecToLog '"$INSTDIR\bin\creepage.exe" selftest'
    Pop $0
    ${If} $0 != 0
        !insertmacro Fail "Creepage failed its self-test. Show the details to see why."
    ${EndIf}
    !insertmacro ChangePath add

    ; The window starts here, so that nobody saves a campaign among the program's files.
    SetOutPath $DOCUMENTS
    CreateDirectory "${MENU}"
    CreateShortcut "${MENU}\Creepage.lnk" "$INSTDIR\python\pythonw.exe" "-I -m app" \
        "$INSTDIR\${ICON}"
    CreateShortcut "${MENU}\Creepage demo.lnk" "$INSTDIR\python\pythonw.exe" "-I -m app demo" \
        "$INSTDIR\${ICON}"
    CreateShortcut "${MENU}\Creepage manual.lnk" "$INSTDIR\manual\README.html"
SectionEnd

Section Uninstall
    !insertmacro RefuseWhileRunning $INSTDIR
    !insertmacro ChangePath remove
    Delete "${MENU}\Creepage.lnk"
    Delete "${MENU}\Creepage demo.lnk"
    Delete "${MENU}\Creepage manual.lnk"
    RMDir "${MENU}"
    SetDetailsPrint textonly
    !include "${WORK}\remove.nsh"
    SetDetailsPrint both
    Delete "$INSTDIR\${UNINSTALLER}"
    RMDir $INSTDIR
    DeleteRegKey HKCU "${KEY}"
SectionEnd
